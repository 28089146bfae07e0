"""Notes what a trace reads of the caller's objects, and undoes what it writes to them."""

from __future__ import annotations

import copy
import functools
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import nn

from torch_mlir_static.frontends.pytorch import frames, internals
from torch_mlir_static.frontends.pytorch.models import structure
from torch_mlir_static.frontends.pytorch.trace import attributes, variables
from torch_mlir_static.frontends.pytorch.trace.reads import Reads
from torch_mlir_static.frontends.pytorch.trace.snapshots import (
    CONTAINERS,
    Binding,
    Snapshot,
    is_cached_function,
)
from torch_mlir_static.frontends.pytorch.trace.variables import Place
from torch_mlir_static.guards import Guards
from torch_mlir_static.guards.expressions import COMPARING, IS, Expr, Op, make
from torch_mlir_static.guards.guard import MISSING, Guard, show

_MODULES = internals.MEMBER_TABLES[0]

_SAME_ARRAY = Op("{0} == {1}", "{2}({0}, {1})", COMPARING)


class Objects:
    """The objects that a model is made of, as far as a trace reaches them."""

    def __init__(self) -> None:
        self.guards: list[Guard] = []
        self.tensors: dict[int, list[Place]] = {}
        """Where each tensor is kept, by its id."""
        self.scopes: dict[int, str] = {}
        """The path of each module below the model, by its id."""
        self.scripted: list[torch.Tensor] = []
        """The tensors of TorchScript modules."""
        self.methods: dict[str, tuple[Any, str]] = {}
        """The owner and the name of each method that the model may call, by its path."""
        self.snapshot = Snapshot()
        self._placed: dict[int, torch.Tensor] = {}
        self._watched: dict[int, Any] = {}
        self._paths: dict[int, str] = {}
        self._read: set[tuple[int, str]] = set()
        self._reads = Reads(self._on_read)

    @contextmanager
    def observed(self, roots: Mapping[str, Any]) -> Iterator[None]:
        """Note this thread's reads of some objects, given by path, and leave them as they were."""
        try:
            for path, root in roots.items():
                self._enter(root, path, "")
            with self._reads.switched(True):
                yield
        finally:
            self.snapshot.restore()

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """For code whose reads cannot be seen: take it to read every attribute."""
        with self._reads.switched(False):
            done = 0
            while pending := list(self._watched.values())[done:]:  # A read may add more.
                done += len(pending)
                for owner in pending:
                    for name in list(vars(owner)):
                        self._on_read(owner, name)
            yield

    def readers(self, tensor: torch.Tensor) -> list[Callable[[], Any]]:
        """For each place that `tensor` was found in, a function that gives what is there now."""
        places = [place for place in self.tensors.get(id(tensor), ()) if place.is_assignable]
        return [place.read for place in places] or [lambda: tensor]

    def replaced(self) -> list[tuple[torch.Tensor, list[Any]]]:
        """The tensors that some place no longer holds, each with what its places hold now."""
        with self._reads.switched(False):
            found = [(x, [read() for read in self.readers(x)]) for x in self._placed.values()]
        return [(x, values) for x, values in found if any(value is not x for value in values)]

    def changed_attributes(self) -> list[str]:
        """The paths of the values other than tensors that were read, and are different now."""
        with self._reads.switched(False):
            return [failure.path for failure in Guards(self.guards).check().failures]

    def _see(self, value: Any, place: Place, source: str = "", depth: int = 0) -> None:
        """Guard a value that was read, and watch what it holds."""
        if isinstance(value, torch.Tensor):
            self.tensors.setdefault(id(value), []).append(place)
            self._placed[id(value)] = value
        elif _is_plain(value):
            self._save_containers(value)
            expected = value if value is MISSING else copy.deepcopy(value)
            self._guard(place, f"== {show(value)}", make("same", place.reading, expected), source)
        elif isinstance(value, np.ndarray):
            self.snapshot.add(value)
            condition = Expr(
                _SAME_ARRAY, (place.reading, self.snapshot.original(value), _same_array)
            )
            self._guard(place, f"== its {value.size} frozen values", condition, source)
        elif isinstance(value, dict | list | tuple) and depth < structure.MAX_DEPTH:
            if isinstance(value, CONTAINERS):
                self.snapshot.add(value)
            self._guard_members(value, place, source)
            for key, item in (structure.parts(value) or {}).items():
                inner = Place(f"{place.path}[{key!r}]", make("item", place.reading, key))
                self._see(item, inner, source, depth + 1)
        else:
            name = getattr(value, "__name__", None) or f"the same {type(value).__name__}"
            self._guard(place, f"is {name}", Expr(IS, (place.reading, value)), source)
            self._enter(value, place.path, source)

    def _guard(self, place: Place, claim: str, condition: Expr, source: str) -> None:
        self.guards.append(
            Guard("attribute", place.path, f"{place.path} {claim}", source, "", condition)
        )

    def _guard_members(self, container: Any, place: Place, source: str) -> None:
        """Guard the length of a sequence, or the keys of a mapping and their order."""
        if isinstance(container, dict | nn.ParameterDict):
            condition = make("==", make("keys", place.reading), tuple(container))
            expression = f"tuple({place.path}) == {show(tuple(container))}"
        else:
            condition = make("==", make("len", place.reading), len(container))
            expression = f"len({place.path}) == {len(container)}"
        self.guards.append(Guard("attribute", place.path, expression, source, "", condition))

    def _save_containers(self, value: Any) -> None:
        if isinstance(value, CONTAINERS):
            self.snapshot.add(value)
        if structure.is_collection(value):
            for item in (structure.parts(value) or {}).values():
                self._save_containers(item)

    def _enter(self, owner: Any, path: str, source: str) -> None:
        if id(owner) in self._paths or isinstance(owner, (type, ModuleType, *structure.CONSTANTS)):
            return
        self._paths[id(owner)] = path
        if isinstance(owner, nn.Module):
            self._enter_module(owner, path)
        elif isinstance(owner, MethodType):
            self._enter(owner.__self__, path if path == "model" else f"{path}.__self__", source)
            self._enter(owner.__func__, path, source)
        elif isinstance(owner, functools.partial):
            for name in ("func", "args", "keywords"):
                self._see(
                    getattr(owner, name), Place(f"{path}.{name}", make("attribute", owner, name))
                )
        elif isinstance(owner, FunctionType):
            self._enter_function(owner)
        elif is_cached_function(owner):
            self.snapshot.add(owner)
            self._enter(owner.__wrapped__, path, source)
        elif isinstance(owner, SimpleNamespace | Namespace):  # Their reads cannot be seen.
            self.snapshot.add(vars(owner))
            for name, value in vars(owner).items():
                self._see(value, Place(f"{path}.{name}", make("item", vars(owner), name)), source)
        elif _is_model_class(type(owner)):
            for name in attributes.slots(type(owner)):
                self.snapshot.add(Binding(owner, name))
                place = Place(f"{path}.{name}", make("attribute", owner, name))
                if hasattr(owner, name):
                    self._see(getattr(owner, name), place, source)
            if hasattr(owner, "__dict__"):
                self._watch(owner)
            if callable(owner):
                self._enter(type(owner).__call__, path, source)

    def _enter_module(self, module: nn.Module, path: str) -> None:
        self.scopes[id(module)] = path.removeprefix("model").removeprefix(".")
        if isinstance(module, torch.jit.ScriptModule):
            return self._enter_script(module, path)
        for container in vars(module).values():
            if isinstance(container, CONTAINERS):
                self.snapshot.add(container)
        self._watch(module)
        self.methods[f"{path}.forward"] = module, "forward"
        forwards = vars(module).get("forward"), getattr(type(module), "forward", None)
        for function in (*forwards, *internals.hooks_of(module)):
            self._enter(function, f"{path}.forward", "")
        if isinstance(module, nn.ParameterList | nn.ParameterDict):
            self._guard_members(module, Place(path, module), "")
        elif isinstance(module, nn.Sequential | nn.ModuleList | nn.ModuleDict):
            self._guard_children(module, "")
        for table in attributes.tables(module):
            for name, member in table.items():
                if member is not None:
                    self._read.add((id(module), name))
                    reading = make("item", table, name)
                    self._see(member, Place(f"{path}.{name}", reading))

    def _guard_children(self, module: nn.Module, source: str) -> None:
        children = vars(module)[_MODULES]
        self._guard_members(children, Place(self._paths[id(module)], children), source)

    def _enter_script(self, module: nn.Module, path: str) -> None:
        """TorchScript reads its tensors unseen, and writes to the real ones."""
        self._see(module.training, Place(f"{path}.training", make("attribute", module, "training")))
        for name, tensor in (*module.named_parameters(), *module.named_buffers()):
            reading: Any = module
            for step in name.split("."):
                reading = make("attribute", reading, step)
            self._see(tensor, Place(f"{path}.{name}", reading))
            self.scripted.append(tensor)
        for buffer in module.buffers():
            self.snapshot.add(buffer)

    def _enter_function(self, function: FunctionType) -> None:
        """Watch the variables that a function of the caller's own takes from outside."""
        if hasattr(function, "__wrapped__"):
            self._enter(function.__wrapped__, function.__name__, "")
        if frames.is_installed(function.__code__.co_filename):
            return
        for variable in variables.named_by(function):
            binding, value = variable.binding, variable.binding.get()
            key = id(binding.owner), binding.name
            if key not in self._read and not isinstance(value, type | ModuleType):
                self._read.add(key)
                self.snapshot.add(binding)
                self._see(value, variable.place)
        for name, default in variables.defaults(function).items():
            self._see(default, Place(name, default))

    def _watch(self, owner: Any) -> None:
        self.snapshot.add(vars(owner))
        self._watched[id(owner)] = owner
        self._reads.add(type(owner))

    def _on_read(self, owner: Any, name: str) -> None:
        key = id(owner), name
        if key in self._read or key[0] not in self._watched:
            return
        self._read.add(key)
        if name == "named_children" and isinstance(owner, nn.Module):  # Also behind `children`.
            self._guard_children(owner, frames.place(frames.here(self.scopes)))
        if name in internals.BOOKKEEPING:
            return
        own, name = vars(owner), attributes.stored_name(owner, name)
        before = self.snapshot.original(own).get(name, MISSING)
        if name.startswith("__") or own.get(name, MISSING) is not before:
            return  # The trace wrote it before it read it.
        table = next((table for table in attributes.tables(owner) if name in table), None)
        if before is not MISSING:
            value, reading = before, make("item", own, name)
        elif table:
            value, reading = None, make("item", table, name)
            if table[name] is not None:
                return  # The trace added it.
        elif hasattr(type(descriptor := attributes.on_class(owner, name)), "__get__"):
            # A method or a property. The attributes that it reads are seen by themselves.
            self.methods[f"{self._paths[id(owner)]}.{name}"] = owner, name
            return self._enter(attributes.function_of(descriptor), name, "")
        else:
            value, reading = attributes.read_absent(owner, name)
        source = frames.place(frames.here(self.scopes))
        self._see(value, Place(f"{self._paths[id(owner)]}.{name}", reading), source)


def _same_array(actual: Any, expected: Any) -> bool:
    layouts = [(array.shape, array.dtype) for array in (actual, expected)]
    return layouts[0] == layouts[1] and bool(actual.tobytes() == expected.tobytes())


def _is_model_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return kind.__module__ == "__main__" if file is None else not frames.is_machinery(file)


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether `value` is data that can be copied and compared."""
    if isinstance(value, (*structure.CONSTANTS, range, slice)):
        return True
    if not isinstance(value, (*CONTAINERS, tuple, frozenset)) or depth > structure.MAX_DEPTH:
        return False
    items = [*value, *value.values()] if isinstance(value, dict) else value
    return all(_is_plain(item, depth + 1) for item in items)
