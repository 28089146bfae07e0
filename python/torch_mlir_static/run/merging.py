"""`merge`: several compiled models as the entry points of one module."""

from collections.abc import Mapping
from dataclasses import replace

from torch_mlir_static.backends import names
from torch_mlir_static.errors import InputError
from torch_mlir_static.linking import Linker
from torch_mlir_static.program import Program
from torch_mlir_static.run.compiled import Compiled
from torch_mlir_static.run.engines import prepare
from torch_mlir_static.run.linked import Buckets, Linked, shared_state
from torch_mlir_static.support.arrays import Array


def merge(entries: Mapping[str, Compiled]) -> Linked:
    """One module with a function for each key. `entries` are not changed.

    Equal weights are stored once, and state is shared by buffer name. The buckets of
    `"prefill"` become `prefill_seq32` and so on.

    Raises:
        InputError: The entries differ in their output type or in the type of a shared buffer,
            or one takes a buffer for a constant that another changes.
    """
    _check(entries)
    _check_state_is_shared(entries)
    linker, weights = Linker(prepare.new_context()), dict[str, Array]()
    groups = {
        key: [linker.add(name, program) for name, program in _functions(key, compiled)]
        for key, compiled in entries.items()
    }
    for key, group in groups.items():
        _claim_weight_names(key, group, weights)
    state = shared_state(program.main for group in groups.values() for program in group)
    parts: dict[str, Compiled] = {}
    for key, group in groups.items():
        own = {program.main.name: Compiled.of(program, state) for program in group}
        is_bucketed = isinstance(entries[key], Buckets)
        parts[key] = replace(Buckets.joining(own, state), stem=key) if is_bucketed else own[key]
    return Linked.joining(parts, state)


def _functions(key: str, compiled: Compiled) -> list[tuple[str, Program]]:
    if not isinstance(compiled, Buckets):
        return [(key, compiled.source)]
    return [(key + name.removeprefix(compiled.stem), compiled[name].source) for name in compiled]


def _claim_weight_names(key: str, group: list[Program], known: dict[str, Array]) -> None:
    """External weights get `key` as a prefix if another model has used one of their names."""
    own = {name: array for program in group for name, array in program.main.weights.items()}
    prefix = ""
    while any(known.get(prefix + name, array) is not array for name, array in own.items()):
        prefix += f"{key}."
    for program in group:
        program.main.weights = {prefix + name: own[name] for name in program.main.weights}
        known |= program.main.weights
        if prefix:
            names.name_ports(program)


def _check(entries: Mapping[str, Compiled]) -> None:
    if not isinstance(entries, Mapping) or not entries:
        raise InputError("merge takes results of compile by name, as in {'decode': compiled}")
    for key, compiled in entries.items():
        if not isinstance(key, str) or not key or key.encode(errors="replace").decode() != key:
            raise InputError(f"an entry point's name is valid text that is not empty, not {key!r}")
        if not isinstance(compiled, Compiled):
            raise InputError(f"{key!r} is a {type(compiled).__name__}; pass a result of compile")
        if type(compiled) is Linked:
            raise InputError(f"{key!r} is merged already; pass its entry points, as in {{**both}}")
    if len({compiled.output_type for compiled in entries.values()}) > 1:
        found = ", ".join(f"{key!r} is {each.output_type}" for key, each in entries.items())
        raise InputError(f"one module has one output type, but {found}")


def _check_state_is_shared(entries: Mapping[str, Compiled]) -> None:
    """An entry that only reads a buffer would never see what another one writes there."""
    found = [(key, entry) for key, each in entries.items() for entry in each.source.entries]
    writers = {(name, x.shape): key for key, entry in found for name, x in entry.state.items()}
    for key, entry in found:
        for name, shape in entry.frozen.items():
            if writer := writers.get((name, shape)):
                raise InputError(
                    f"{writer!r} changes the buffer {name!r}, but {key!r} holds it as a constant. "
                    f"Compile {key!r} with state=True; if it only reads the buffer, let it also "
                    "write the buffer back, as in buffer.copy_(buffer)"
                )
