"""Runs a module with IREE's CPU back end."""

import io
import re
from collections.abc import Sequence

import numpy as np
from iree import compiler, runtime
from torch_mlir import ir

from torch_mlir_static.backends import Backend
from torch_mlir_static.errors import Error
from torch_mlir_static.ir import labels, ops, printing
from torch_mlir_static.run.engines import Function, remembering
from torch_mlir_static.run.engines.prepare import as_linalg
from torch_mlir_static.run.signature import Signature, Slot
from torch_mlir_static.support.arrays import Array

FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    # These two change nothing for a module without asserts and without f64.
    "--iree-opt-strip-assertions=false",
    "--iree-input-demote-f64-to-f32=false",
]
_ELEMENTS = {
    "i1": "BOOL_8",
    "bf16": "BFLOAT_16",
    "complex<f32>": "COMPLEX_64",
    "complex<f64>": "COMPLEX_128",
    **{f"f{bits}": f"FLOAT_{bits}" for bits in (16, 32, 64)},
    **{f"{sign}i{bits}": f"INT_{bits}" for sign in ("", "s", "u") for bits in (8, 16, 32, 64)},
}


def load(module: ir.Module, backend: Backend) -> Function:
    """IREE gets TOSA and StableHLO as `save` writes them."""
    if backend.dialect == "stablehlo" or (backend.dialect == "tosa" and _suits_iree(module)):
        return _IreeFunction(module, "auto")
    return as_linalg(module, backend, lambda linalg: _IreeFunction(linalg, "tm_tensor"))


def _suits_iree(module: ir.Module) -> bool:
    """It refuses TOSA in f64, and much of what torch-mlir emits until `compile` has finished it."""
    if labels.NAMES not in ops.entry_function(module).attributes:
        return False
    values = (v for op in ops.walk(module) for v in (*op.results, *ops.block_arguments(op)))
    return all(Slot.of(type).element != "f64" for type in {value.type for value in values})


class _IreeFunction:
    def __init__(self, module: ir.Module, input_type: str) -> None:
        self._signature = Signature.of(module)
        self._uploaded = remembering(self._upload)
        name = ops.symbol(ops.entry_function(module))
        text = io.BytesIO()
        printing.print_module(module, text, generic=input_type == "auto")
        try:
            binary = compiler.compile_str(text.getvalue(), input_type=input_type, extra_args=FLAGS)
        except compiler.CompilerToolError as error:
            found = re.findall(r"error: (.{1,300})", str(error))
            raise Error("\n".join(found[:3]) or str(error)[:1000]) from None
        config = runtime.Config("local-task")
        instance, self._device = config.vm_instance, config.device
        program = runtime.VmModule.copy_buffer(instance, binary)
        self._context = runtime.VmContext(instance, [*config.default_vm_modules, program])
        self._function = program.lookup_function(name)

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        arguments = runtime.VmVariantList(len(inputs))
        for position, (array, port) in enumerate(
            zip(inputs, self._signature.arguments, strict=True)
        ):
            if port.is_tensor:
                arguments.push_ref(self._uploaded(position, array))
            elif array.dtype.kind == "f":
                arguments.push_float(float(array))
            else:
                arguments.push_int(int(array))
        results = runtime.VmVariantList(len(self._signature.results))
        self._context.invoke(self._function, arguments, results)
        return [_download(results, n, port) for n, port in enumerate(self._signature.results)]

    def _upload(self, position: int, array: Array) -> runtime.HalBufferView:
        port = self._signature.arguments[position]
        return self._device.allocator.allocate_buffer_copy(
            memory_type=runtime.MemoryType.DEVICE_LOCAL,
            allowed_usage=runtime.BufferUsage.DEFAULT,
            device=self._device,
            buffer=array.view(np.uint16) if port.element == "bf16" else array,
            element_type=getattr(runtime.HalElementType, _ELEMENTS[port.element]),
        )


def _download(results: runtime.VmVariantList, position: int, port: Slot) -> Array:
    if not port.is_tensor:
        return np.array(results.get_variant(position)).astype(port.dtype)
    view = results.get_as_object(position, runtime.HalBufferView)
    if 0 in view.shape:
        return np.empty(view.shape, port.dtype)
    data = view.map().asarray([view.byte_length], np.dtype(np.uint8))
    return np.array(data).view(port.dtype).reshape(view.shape)
