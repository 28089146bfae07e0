"""Runs a module with IREE's CPU back end."""

import re
from collections.abc import Sequence

import numpy as np
from iree import compiler, runtime
from torch_mlir import ir

from torch_mlir_static.backends import Backend
from torch_mlir_static.errors import Error
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.run.prepare import to_linalg
from torch_mlir_static.run.signature import Signature, Slot
from torch_mlir_static.support.arrays import Array

_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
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


class IreeFunction:
    """The entry function of `module`, compiled. `module` is used up."""

    def __init__(self, module: ir.Module, target: Backend) -> None:
        self._signature = Signature.of(module)
        name = ops.entry_function(module).attributes["sym_name"].value
        if target.name == "tosa":  # IREE reads another version of TOSA than the wheel writes.
            to_linalg(module, target)
        elif target.name == "stablehlo":
            _keep_sorts(module)
        try:
            binary = compiler.compile_str(
                module.operation.get_asm(),
                input_type="stablehlo" if target.name == "stablehlo" else "tm_tensor",
                extra_args=_FLAGS,
            )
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
        for array, port in zip(inputs, self._signature.arguments, strict=True):
            if port.is_tensor:
                arguments.push_ref(self._upload(array, port))
            elif array.dtype.kind == "f":
                arguments.push_float(float(array))
            else:
                arguments.push_int(int(array))
        results = runtime.VmVariantList(len(self._signature.results))
        self._context.invoke(self._function, arguments, results)
        return [_download(results, n, port) for n, port in enumerate(self._signature.results)]

    def _upload(self, array: Array, port: Slot) -> runtime.HalBufferView:
        return self._device.allocator.allocate_buffer_copy(
            memory_type=runtime.MemoryType.DEVICE_LOCAL,
            allowed_usage=runtime.BufferUsage.DEFAULT,
            device=self._device,
            buffer=array.view(np.uint16) if port.element == "bf16" else array,
            element_type=getattr(runtime.HalElementType, _ELEMENTS[port.element]),
        )


def _keep_sorts(module: ir.Module) -> None:
    """IREE turns a sort that is sliced into a top-k, and then fails on its 64-bit indices."""
    for op in ops.walk(module):
        source = ops.producer(op.operands[0]) if op.name == "stablehlo.slice" else None
        if source is not None and source.name == "stablehlo.sort":
            value = op.operands[0]
            barrier = Builder(op).create("stablehlo.optimization_barrier", [value.type], [value])
            op.operands[0] = barrier.result


def _download(results: runtime.VmVariantList, position: int, port: Slot) -> Array:
    if not port.is_tensor:
        return np.array(results.get_variant(position)).astype(port.dtype)
    view = results.get_as_object(position, runtime.HalBufferView)
    if 0 in view.shape:
        return np.empty(view.shape, port.dtype)
    data = view.map().asarray([view.byte_length], np.dtype(np.uint8))
    return np.array(data).view(port.dtype).reshape(view.shape)
