"""Runs a module with the ExecutionEngine of the torch-mlir wheel."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch_mlir import ir
from torch_mlir.execution_engine import ExecutionEngine

from torch_mlir_static.irtools import ops
from torch_mlir_static.run import kernels
from torch_mlir_static.run.prepare import run_passes, to_linalg
from torch_mlir_static.run.signature import Array, Port, Signature
from torch_mlir_static.targets import Target

_ENTRY = "__entry"

_TO_BUFFERS = (
    "convert-shape-to-std,"
    "func.func(convert-elementwise-to-linalg,refback-generalize-tensor-pad,"
    "refback-generalize-tensor-concat,linalg-generalize-named-ops,tm-tensor-bufferize),"
    # Copying before each write takes linear time, and never writes into an argument.
    "one-shot-bufferize{copy-before-write bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},"
    "refback-mlprogram-bufferize,canonicalize,"
    "func.func(tm-tensor-to-loops),buffer-deallocation-pipeline,convert-bufferization-to-memref,"
    # The wheel has no runtime library, which `memref.copy` would call.
    "func.func(optimize-allocation-liveness,refback-munge-memref-copy,linalg-generalize-named-ops)"
)
_TO_LLVM = (
    "func.func(convert-linalg-to-loops,convert-complex-to-standard,"
    "math-extend-to-supported-types,math-expand-ops{ops=rsqrt}),"
    "convert-math-to-funcs,expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,"
    "convert-math-to-llvm,convert-math-to-libm,finalize-memref-to-llvm,convert-arith-to-llvm,"
    "convert-index-to-llvm,convert-ub-to-llvm,convert-complex-to-llvm,convert-func-to-llvm,"
    "convert-cf-to-llvm,reconcile-unrealized-casts,canonicalize{region-simplify=disabled}"
)

# LLVM calls these to round to bf16, and only recent C runtimes have them.
_BF16_RUNTIME = """
llvm.func @__truncsfbf2(%x: f32) -> bf16 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %sixteen = llvm.mlir.constant(16 : i32) : i32
  %half = llvm.mlir.constant(0x7FFF : i32) : i32
  %nan = llvm.mlir.constant(0x7FC0 : i16) : i16
  %bits = llvm.bitcast %x : f32 to i32
  %high = llvm.lshr %bits, %sixteen : i32
  %odd = llvm.and %high, %one : i32
  %bias = llvm.add %half, %odd : i32
  %sum = llvm.add %bits, %bias : i32
  %rounded = llvm.lshr %sum, %sixteen : i32
  %short = llvm.trunc %rounded : i32 to i16
  %unordered = llvm.fcmp "uno" %x, %x : f32
  %chosen = llvm.select %unordered, %nan, %short : i1, i16
  %result = llvm.bitcast %chosen : i16 to bf16
  llvm.return %result : bf16
}
llvm.func @__truncdfbf2(%x: f64) -> bf16 {
  %single = llvm.fptrunc %x : f64 to f32
  %result = llvm.call @__truncsfbf2(%single) : (f32) -> bf16
  llvm.return %result : bf16
}
"""

_free = ctypes.CDLL(None).free
_free.argtypes = [ctypes.c_void_p]


class LlvmFunction:
    """The entry function of `module`, compiled. `module` is used up."""

    def __init__(self, module: ir.Module, target: Target) -> None:
        entry = ops.entry_function(module)
        with module.context:
            ir.SymbolTable.replace_all_symbol_uses(
                entry.attributes["sym_name"].value, _ENTRY, module.operation
            )
            ir.SymbolTable.set_symbol_name(entry, _ENTRY)
            entry.attributes["sym_visibility"] = ir.StringAttr.get("public")
            entry.attributes["llvm.emit_c_interface"] = ir.UnitAttr.get()
        self._signature = Signature.of_function(entry)
        to_linalg(module, target)
        run_passes(module, _TO_BUFFERS)
        kernels.outline(module)
        run_passes(module, _TO_LLVM)
        _optimize_kernels_only(module)
        runtime = ir.Module.parse(_BF16_RUNTIME, module.context)
        for function in list(runtime.body.operations):
            module.body.append(function)
        self._engine = ExecutionEngine(module, opt_level=2)
        self._engine.lookup(_ENTRY)  # Compiles now, so that a failure is not taken for a crash.

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        ports = self._signature.results
        fields = [(f"r{n}", _layout(port)) for n, port in enumerate(ports)]
        results = np.zeros((), np.dtype(fields, align=True))
        values = [
            _describe(array) if port.is_tensor else array
            for array, port in zip(inputs, self._signature.arguments, strict=True)
        ]
        # The engine takes the address of each argument, and a tensor argument is an address too.
        arguments = [
            _address(value) if port.is_tensor else value
            for value, port in zip(values, self._signature.arguments, strict=True)
        ]
        if len(ports) == 1 and not ports[0].is_tensor:
            arguments.append(results)
        elif ports:
            arguments.insert(0, _address(results))
        self._engine.invoke(_ENTRY, *(argument.ctypes.data for argument in arguments))

        found = [(port, results[name]) for port, (name, _) in zip(ports, fields, strict=True)]
        outputs = [_read(port, value) for port, value in found]
        for allocation in {int(value["allocated"]) for port, value in found if port.is_tensor}:
            _free(allocation)
        return outputs


def _optimize_kernels_only(module: ir.Module) -> None:
    unit = ir.UnitAttr.get(module.context)
    for op in module.body.operations:
        if op.operation.name == "llvm.func" and len(op.regions[0].blocks):
            op.attributes["no_inline"] = unit
            if not op.attributes["sym_name"].value.startswith(kernels.PREFIX):
                op.attributes["optimize_none"] = unit


def _layout(port: Port) -> np.dtype[Any]:
    """How a value lies in memory: a tensor as MLIR's memref descriptor."""
    return _descriptor(len(port.shape or ())) if port.is_tensor else port.dtype


def _descriptor(rank: int) -> np.dtype[Any]:
    pointers = [("allocated", np.uintp), ("aligned", np.uintp), ("offset", np.int64)]
    return np.dtype([*pointers, ("sizes", np.int64, (rank,)), ("strides", np.int64, (rank,))])


def _address(array: Array) -> Array:
    return np.array(array.ctypes.data, np.uintp)


def _describe(array: Array) -> Array:
    strides = [np.prod(array.shape[dim + 1 :], dtype=np.int64) for dim in range(array.ndim)]
    data = array.ctypes.data
    return np.array((data, data, 0, array.shape, strides), _descriptor(array.ndim))


def _read(port: Port, value: Array) -> Array:
    """A copy of a result, which is a scalar or the descriptor of a dense buffer."""
    if port.is_tensor:
        output = np.empty(value["sizes"], port.dtype)
        start = int(value["aligned"]) + int(value["offset"]) * output.itemsize
        ctypes.memmove(output.ctypes.data, start, output.nbytes)
    else:
        output = np.array(value)
    if output.dtype == np.bool_:  # LLVM defines only the lowest bit.
        return np.asarray(output.view(np.uint8) & 1, np.bool_)
    return output
