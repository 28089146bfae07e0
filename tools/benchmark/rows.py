"""The work that is measured, who does it, and what we must reach."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmark import real_sizes
from benchmark.goals import Goal, Outcome
from benchmark.measure import OURS, Bench, Command, Contender, Result, script, task
from torch_mlir_static_opt import stock_binary

_MINILM_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_ONNX_TO_TORCH = "--torch-onnx-to-torch-backend-pipeline"


def onnx_file(bench: Bench) -> Outcome:
    model = bench.make("minilm_onnx", ".onnx")
    shapes = [f"{name}:1,128" for name in _MINILM_INPUTS]
    pinned = model.with_name("pinned.onnx")
    preparations: dict[str, Command] = {
        "torch-mlir": task("peers", "pin_onnx_inputs", model, pinned, 1, 128),
        "onnxslim, then torch-mlir": [script("onnxslim"), model, pinned, "--input-shapes", *shapes],
        "onnxsim, then torch-mlir": [
            *(script("onnxsim"), model, pinned),
            *("--overwrite-input-shape", *shapes),
        ],
    }
    contenders = [_ours(model, "tosa", *(f"--input-shape={shape}" for shape in shapes))]
    contenders += [_stock_onnx(name, first, pinned) for name, first in preparations.items()]
    results = bench.compare("MiniLM ONNX file to TOSA text", contenders, _reference(model))
    ours, _, slim, _ = results
    return Outcome(
        results,
        [
            Goal("MiniLM ONNX: speed over onnxslim's", 1 / _time(ours, slim), "x", at_least=10),
            Goal("MiniLM ONNX: memory over onnxslim's", _memory(ours, slim), "x", at_most=0.3),
        ],
    )


def chain(bench: Bench) -> Outcome:
    links = 100 if bench.is_small else 10_000
    short, long = (bench.make("chain", ".mlir", count) for count in (links, 10 * links))
    stock = _opt("torch-mlir", stock_binary(), short, "--torch-function-to-torch-backend-pipeline")
    ours, theirs = bench.compare(
        f"Chain of {links:,} shapes", [_ours(short), stock], _reference(short)
    )
    (larger,) = bench.compare(f"Chain of {10 * links:,} shapes", [_ours(long)], _reference(long))
    speed = Goal("Chain: speed over torch-mlir's", 1 / _time(ours, theirs), "x", at_least=30)
    return Outcome([ours, theirs, larger], [speed, *_scaling("Chain", larger, ours)])


def layers(bench: Bench) -> Outcome:
    results = []
    for count in (1, 10) if bench.is_small else (12, 120):
        model = bench.make("bert_onnx", ".onnx", count)
        ours = _ours(model, "tosa", "--dim=batch=1", "--dim=seq=16")
        results += bench.compare(f"{count}-layer BERT ONNX to TOSA", [ours], _reference(model))
    return Outcome(results, _scaling("Layers", results[1], results[0]))


def large(bench: Bench) -> Outcome:
    model = bench.make("large_onnx", ".onnx", 2 if bench.is_small else 48)
    weights = model.with_name("weights.bin").stat().st_size
    ours = _ours(model, "torch", "--dim=batch=1", suffix=".mlirbc")
    # Running it would put all the weights through LLVM.
    (result,) = bench.compare(f"ONNX of {weights / 2**30:.1f} GiB to bytecode", [ours], None)
    ratio = result.peak_bytes / weights if result.is_good else math.nan
    return Outcome([result], [Goal("Large ONNX: memory over the weights", ratio, "x", at_most=1.3)])


def module(bench: Bench) -> Outcome:
    reference = bench.make("minilm_reference", ".npz")
    contenders = []
    for name, function in ((OURS, "compile_with_plugin"), ("torch-mlir", "compile_with_stock")):
        output = reference.with_name(f"{function}.mlirbc")
        command = task("peers", function, reference, output)
        contenders.append(Contender(name, [command], output, "tosa", times_itself=True))
    ours, stock = bench.compare("MiniLM module to TOSA", contenders, reference)
    goal = Goal("MiniLM module: time over torch-mlir's", _time(ours, stock), "x", at_most=1.1)
    return Outcome([ours, stock], [goal])


def driver(bench: Bench) -> Outcome:
    source = bench.make("chain", ".mlir", 3)
    contenders = [
        _opt(OURS, script("torch-mlir-static-opt"), source, "--canonicalize"),
        _opt("torch-mlir", stock_binary(), source, "--canonicalize"),
    ]
    work = "`--canonicalize` on a small file"
    ours, stock = bench.compare(work, contenders, _reference(source), rounds=5)
    seconds = ours.seconds if ours.is_good else math.nan
    return Outcome([ours, stock], [Goal("Driver: time", seconds, " s", at_most=0.4)])


def guards(bench: Bench) -> Outcome:
    micros = bench.ask(task("peers", "measure_guards"))
    return Outcome(
        [],
        [
            Goal("Guards: three inputs", micros["three_inputs"], " µs", at_most=2.5),
            Goal("Guards: whole 6-layer BERT", micros["bert"], " µs"),
            Goal("Guards: Dynamo's on that BERT", micros["bert_dynamo"], " µs"),
            Goal("Guards: speed over Dynamo's", micros["bert_dynamo"] / micros["bert"], "x", 4),
        ],
    )


def call(bench: Bench) -> Outcome:
    goals = []
    for size in (1, 8 if bench.is_small else 512):
        for name, extra in bench.ask(task("serving", "call_overhead", size)).items():
            goals.append(
                Goal(f"Call overhead, {size} MiB of weights: {name}", extra, " ms", at_most=1)
            )
    return Outcome([], goals)


def buckets(bench: Bench) -> Outcome:
    one, eight = bench.medians([task("serving", "compile_buckets", n, bench.size) for n in (1, 8)])
    ratio = eight["seconds"] / one["seconds"]
    return Outcome(
        [],
        [
            Goal("Buckets: time for one", one["seconds"], " s"),
            Goal("Buckets: time for eight over one", ratio, "x", at_most=6),
            Goal("Buckets: file of eight over the weights", eight["size"], "x", at_most=1.1),
        ],
    )


def padding(name: str, bench: Bench) -> Outcome:
    fixed, padded = bench.medians(
        [
            task("serving", "compile_at_bound", name, form, bench.size)
            for form in ("fixed", "padded")
        ]
    )
    ratio = padded["seconds"] / fixed["seconds"]
    goals = [Goal(f"Padded {name}: compile time over fixed", ratio, "x", at_most=2)]
    for engine, ratio in bench.ask(task("serving", "run_at_bound", name, bench.size)).items():
        goals += [Goal(f"Padded {name}: run time over fixed, `{engine}`", ratio, "x", at_most=1.15)]
    return Outcome([], goals)


ROWS: dict[str, Callable[[Bench], Outcome]] = {
    "onnx": onnx_file,
    "chain": chain,
    "layers": layers,
    "large": large,
    "module": module,
    "driver": driver,
    "guards": guards,
    "call": call,
    "buckets": buckets,
    "padded-bert": partial(padding, "BERT"),
    "padded-llama": partial(padding, "Llama step"),
    "padded-resnet": partial(padding, "ResNet"),
    "iree-minilm": partial(real_sizes.in_iree, "MiniLM"),
    "iree-resnet": partial(real_sizes.in_iree, "ResNet-18"),
    "iree-segformer": partial(real_sizes.in_iree, "SegFormer"),
    "llama": real_sizes.llama,
}


def _ours(model: Path, output_type: str = "torch", *pins: str, suffix: str = ".mlir") -> Contender:
    output = model.with_name(f"ours{suffix}")
    command: Command = [script(OURS), "compile", model, *pins, "--output-type", output_type]
    return Contender(OURS, [[*command, "-o", output]], output, output_type)


def _opt(name: str, tool: str | Path, source: Path, flag: str) -> Contender:
    output = source.with_name(f"{name}-opt.mlir")
    return Contender(name, [[tool, source, flag, "-o", output]], output)


def _stock_onnx(name: str, preparation: Command, prepared: Path) -> Contender:
    stem = name.split(",")[0]
    imported, output = (prepared.with_name(f"{stem}{end}.mlir") for end in ("-imported", ""))
    to_torch: Command = [stock_binary(), imported, "-o", output, _ONNX_TO_TORCH]
    commands: list[Command] = [
        preparation,
        # torch-mlir cannot convert several ops of the file's own opset, 11.
        [script("torch-mlir-import-onnx"), prepared, "--opset-version=17", "-o", imported],
        [*to_torch, "--torch-backend-to-tosa-backend-pipeline"],
    ]
    return Contender(name, commands, output, "tosa", fallback=to_torch)


def _reference(model: Path) -> Path:
    return model.with_suffix(".npz")


def _time(ours: Result, other: Result) -> float:
    return ours.seconds / other.seconds if ours.is_good and other.finished else math.nan


def _memory(ours: Result, other: Result) -> float:
    return ours.peak_bytes / other.peak_bytes if ours.is_good and other.finished else math.nan


def _scaling(what: str, larger: Result, smaller: Result) -> list[Goal]:
    return [
        Goal(f"{what}: time for ten times as many", _time(larger, smaller), "x", at_most=12),
        Goal(f"{what}: memory for ten times as many", _memory(larger, smaller), "x", at_most=12),
    ]
