"""The rows on whole models: how fast their IR runs, and what a billion parameters cost."""

from pathlib import Path

from benchmark.goals import Goal, Outcome
from benchmark.measure import OURS, Bench, script, task

_OUTPUT_TYPES = {"TOSA": "tosa", "StableHLO": "stablehlo", "linalg": "linalg-on-tensors"}


def in_iree(name: str, bench: Bench) -> Outcome:
    """One file with fixed sizes goes to IREE through its own importer, and through each of ours."""
    model = bench.make("fixed_onnx", ".onnx", name, bench.size)
    imported = model.with_name("imported.mlir")
    bench.ask([script("iree-import-onnx"), model, "--opset-version=17", "-o", imported])
    sources = [imported]
    for output_type in _OUTPUT_TYPES.values():
        sources.append(path := model.with_name(f"{output_type}.mlir"))
        bench.ask([script(OURS), "compile", model, "--output-type", output_type, "-o", path])
    seconds = bench.ask(task("running", "time_in_iree", model.with_suffix(".npz"), *sources))
    theirs = seconds[imported.stem]
    goals = [Goal(f"{name} in IREE: run time by `iree-import-onnx`", theirs * 1e3, " ms")]
    for label, output_type in _OUTPUT_TYPES.items():
        ratio = seconds[output_type] / theirs
        goals.append(Goal(f"{name} in IREE: our {label} over that", ratio, "x", at_most=1.1))
    return Outcome([], goals)


def llama(bench: Bench) -> Outcome:
    bench.folder.mkdir(parents=True, exist_ok=True)
    path, goals = Path(bench.folder, "llama.mlirbc"), []
    for label in ("StableHLO", "TOSA"):
        command = task("billion", "compile_llama", _OUTPUT_TYPES[label], path, bench.size)
        found = bench.ask(command)
        path.unlink()
        work = f"Llama of {found['parameters'] / 1e6:,.0f}M parameters to {label}"
        goals.append(Goal(f"{work}: time", found["seconds"], " s", at_most=60))
        goals.append(Goal(f"{work}: memory over the weights", found["memory"], "x", at_most=1.3))
    return Outcome([], goals)
