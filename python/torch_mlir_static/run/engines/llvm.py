"""Runs a module with the ExecutionEngine of the torch-mlir wheel."""

import ctypes
import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from torch_mlir import ir
from torch_mlir.execution_engine import ExecutionEngine

from torch_mlir_static.backends import Backend
from torch_mlir_static.errors import Error
from torch_mlir_static.ir import ops
from torch_mlir_static.program import Target
from torch_mlir_static.rewrite import Driver, Node, Reader, Rules, rule
from torch_mlir_static.run.engines import Function, kernels, remembering, small_floats
from torch_mlir_static.run.engines.prepare import as_linalg, run_passes
from torch_mlir_static.run.signature import Signature, Slot
from torch_mlir_static.support.arrays import Array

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
    "convert-math-to-llvm{approximate-log1p=false},convert-math-to-libm,"
    "finalize-memref-to-llvm,convert-arith-to-llvm,"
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

# The bindings find only a function's wrapper, and one engine calls the other's kernels directly.
_ADDRESS_OF = """
llvm.func @NAME()
llvm.func @address_of_NAME() -> !llvm.ptr {
  %address = llvm.mlir.addressof @NAME : !llvm.ptr
  llvm.return %address : !llvm.ptr
}
"""

_free = ctypes.CDLL(None).free
_free.argtypes = [ctypes.c_void_p]


def load(module: ir.Module, backend: Backend) -> Function:
    return as_linalg(module, backend, _LlvmFunction)


class _LlvmFunction:
    """The entry function of `module`, compiled. `module` is used up."""

    def __init__(self, module: ir.Module) -> None:
        entry = ops.entry_function(module)
        with module.context:
            ir.SymbolTable.replace_all_symbol_uses(
                entry.attributes["sym_name"].value, _ENTRY, module.operation
            )
            ir.SymbolTable.set_symbol_name(entry, _ENTRY)
            entry.attributes["sym_visibility"] = ir.StringAttr.get("public")
        self._signature = Signature.of_function(entry)
        run_passes(module, _TO_BUFFERS)
        rules = Rules(_exp_less_one, small_floats.widen, small_floats.narrow)
        todo = ops.find(module, *(name for each in rules for name in each.ops))
        Driver(rules, Target(name="llvm"), Reader()).run(todo)
        heavy = kernels.outline(module)
        names = [function.attributes["sym_name"].value for function in heavy.body.operations]
        self._engine = _engine(module, opt_level=0)
        if names:
            self._kernels = _engine(heavy, opt_level=2, exported=names)
            for name in names:
                self._engine.raw_register_runtime(name, _function_address(self._kernels, name))
        self._entry = _lookup(self._engine, _ENTRY)
        self._flattened = remembering(lambda n, x: _flatten(x, self._signature.arguments[n]))
        fields = [(f"r{n}", _layout(port)) for n, port in enumerate(self._signature.results)]
        self._results = np.dtype(fields, align=True)

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        results = np.zeros((), self._results)
        arguments = [self._flattened(n, array)[1] for n, array in enumerate(inputs)]
        _call(self._entry, [*chain.from_iterable(arguments), results.ctypes.data])

        found = [(port, results[f"r{n}"]) for n, port in enumerate(self._signature.results)]
        outputs = [_read(port, value) for port, value in found]
        for allocation in {int(value["allocated"]) for port, value in found if port.is_tensor}:
            _free(allocation)
        return outputs


@rule("expm1", "math")
def _exp_less_one(node: Node[ir.Value], x: ir.Value) -> ir.Value:
    """expm1(x) -> tanh(x / 2) * (exp(x) + 1), as MLIR's exp(x) - 1 loses a small x"""

    def emit(name: str, *operands: ir.Value, **attributes: ir.Attribute) -> ir.Value:
        return node.builder.create(name, [x.type], operands, attributes).result

    half, one = (ir.FloatAttr.get(x.type, number, node.op.location) for number in (0.5, 1))
    tangent = emit("math.tanh", emit("arith.mulf", x, emit("arith.constant", value=half)))
    factor = emit("arith.addf", emit("math.exp", x), emit("arith.constant", value=one))
    return emit("arith.mulf", tangent, factor)


def _engine(module: ir.Module, opt_level: int, exported: Sequence[str] = ()) -> ExecutionEngine:
    run_passes(module, _TO_LLVM)
    text = _BF16_RUNTIME + "".join(_ADDRESS_OF.replace("NAME", name) for name in exported)
    runtime = ir.Module.parse(text, module.context)
    for function in list(runtime.body.operations):
        if function.attributes["sym_name"].value not in exported:
            module.body.append(function)
    for op in module.body.operations:
        if op.operation.name == "llvm.func":
            # The engine wraps each function, and would optimize a second copy in the wrapper.
            op.attributes["no_inline"] = ir.UnitAttr.get(module.context)
            if kernels.BRIEF in op.attributes:
                op.attributes["optimize_none"] = ir.UnitAttr.get(module.context)
    return ExecutionEngine(module, opt_level=opt_level)


def _lookup(engine: ExecutionEngine, name: str) -> int:
    """The wrapper of the function `name`. The first look-up compiles the module."""
    wrapper: int = engine.raw_lookup(name)
    if not wrapper:
        raise Error("LLVM cannot compile or link it")
    return wrapper


def _call(wrapper: int, addresses: Sequence[int]) -> None:
    """A wrapper takes the address of each argument, and last that of the result."""
    packed = np.array(addresses, np.uintp)
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(wrapper)(packed.ctypes.data)


def _function_address(engine: ExecutionEngine, name: str) -> ctypes.c_void_p:
    address = np.zeros((), np.uintp)
    _call(_lookup(engine, f"address_of_{name}"), [address.ctypes.data])
    return ctypes.c_void_p(int(address))


def _layout(port: Slot) -> np.dtype[Any]:
    """How a result lies in memory: a tensor as MLIR's memref descriptor."""
    if not port.is_tensor:
        return port.dtype
    dims = (np.int64, (len(port.shape or ()),))
    pointers = [("allocated", np.uintp), ("aligned", np.uintp), ("offset", np.int64)]
    return np.dtype([*pointers, ("sizes", dims), ("strides", dims)])


def _flatten(array: Array, port: Slot) -> tuple[Array, range]:
    """The machine arguments for one input, and their addresses: a tensor's are its descriptor."""
    data = array.ctypes.data
    if not port.is_tensor:
        return array, range(data, data + 1)
    strides = [math.prod(array.shape[dim + 1 :]) for dim in range(array.ndim)]
    fields = np.array([data, data, 0, *array.shape, *strides], np.int64)
    start = fields.ctypes.data
    return fields, range(start, start + fields.nbytes, fields.itemsize)


def _read(port: Slot, value: Array) -> Array:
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
