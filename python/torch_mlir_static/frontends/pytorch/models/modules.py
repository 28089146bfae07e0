"""Modules and functions: finding their inputs in the request, or in the model itself."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.models import calls
from torch_mlir_static.frontends.pytorch.models.calls import Call
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable, require_fit
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.program import Port

_TYPICAL_BATCH, _TYPICAL_SIZE = 2, 32
_INTEGER_ENDINGS = ("_ids", "attention_mask", "cache_position")


def prepare(model: Callable[..., Any], request: Request) -> Traceable:
    _check_usable(model)
    signature, pins, advice = calls.signature_of(model), request.pins, ""
    if pins.model_dims:
        raise InputError(
            f"the model has no dim named {next(iter(pins.model_dims))!r}: a module's dims have no "
            "names. Pin it with example inputs, or pin or name it in input_shapes"
        )
    has_examples = bool(request.args or request.kwargs)
    if has_examples:
        call = Call.of(signature, request.args, request.kwargs)
    elif carried := _carried_call(model, signature, pins):
        call = carried
    else:
        call = _call_from_pins(model, signature, pins)
        dtypes = ", ".join(f"{name} as {tensor.dtype}" for name, tensor in call.tensors)
        advice = f"\nWithout example inputs we took {dtypes}; pass examples if that is wrong."

    inputs = pins.apply(call.free_specs(), call.shapes)
    if has_examples:
        require_fit(call, pins)
    # A size of 0 or 1 takes special paths, which a free dim should not be tied to.
    hints = [[max(size, _TYPICAL_BATCH) for size in x.shape] for _, x in call.tensors]
    if isinstance(model, torch.jit.ScriptModule | torch.jit.ScriptFunction):
        advice += "\nThis is TorchScript: pass the nn.Module or function that it was made from."
    function = (
        internals.script_forward(model) if isinstance(model, torch.jit.ScriptModule) else model
    )
    return Traceable(function, call, inputs, hints, model, _named(model), advice=advice)


def _named(model: Callable[..., Any]) -> list[tuple[str, torch.Tensor]]:
    owner = getattr(model, "__self__", model)
    if not isinstance(owner, nn.Module):
        return []
    return [*owner.named_parameters(), *owner.named_buffers()]


def _check_usable(model: Callable[..., Any]) -> None:
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class; pass an instance of it")
    for name, tensor in _named(model):
        if nn.parameter.is_lazy(tensor):
            raise InputError(f"model.{name} is not initialized yet; run the model once first")
        if tensor.is_meta:
            raise InputError(f"model.{name} is on the meta device and has no values; load it first")


def _carried_call(model: Any, signature: inspect.Signature, pins: Pins) -> Call | None:
    """The example that Lightning and Hugging Face models keep."""
    example = getattr(model, "example_input_array", None)
    if example is None and not pins.shapes:
        example = getattr(model, "dummy_inputs", None)
        # Every Hugging Face model inherits token ids, also those that take images.
        if isinstance(example, Mapping) and not example.keys() <= signature.parameters.keys():
            return None
    if isinstance(example, Mapping):
        return Call.of(signature, (), example)
    if example is None:
        return None
    return Call.of(signature, example if isinstance(example, tuple) else (example,), {})


def _call_from_pins(model: Any, signature: inspect.Signature, pins: Pins) -> Call:
    positional = calls.positional_names(signature, len(pins.shapes))
    parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    names = positional + [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    shapes = pins.by_position([Port(name, None, None) for name in names])
    tensors = {}
    for index, shape in sorted(shapes.items()):
        typical = (_TYPICAL_SIZE if dim else _TYPICAL_BATCH for dim in range(len(shape)))
        sizes = [usual if n is None else n for n, usual in zip(shape, typical, strict=True)]
        dtype = _usual_dtype(model, names[index])
        tensors[names[index]] = torch.empty(sizes, dtype=dtype, device="meta")

    needed = [p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_POSITIONAL]
    missing = [name for name in needed if name not in tensors]
    if missing or (parameters and not tensors):
        name = (missing or names or [parameters[0].name])[0]
        key = repr(name) if names else "0"
        raise InputError(
            f"the model does not carry the shape of its input {name!r}. Pass example inputs, as "
            f"in compile(model, ({name},)), or shapes, as in input_shapes={{{key}: (1, 128)}}"
        )
    args: list[torch.Tensor] = []
    while len(args) < len(positional) and positional[len(args)] in tensors:
        args.append(tensors.pop(positional[len(args)]))
    return Call.of(signature, args, tensors)


def _usual_dtype(model: Any, name: str) -> torch.dtype:
    """int64 for Hugging Face's names of ids and masks, else the type of the model's weights."""
    if name.endswith(_INTEGER_ENDINGS):
        return torch.int64
    weights = model.parameters() if isinstance(model, nn.Module) else ()
    floats = (weight.dtype for weight in weights if weight.is_floating_point())
    return next(floats, torch.get_default_dtype())
