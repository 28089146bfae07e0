"""Loads the C++ plugin and declares its functions. ctypes releases the GIL around each call."""

import ctypes
from collections.abc import Collection
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.support import switches
from torch_mlir_static.support.plugin_file import load_plugin


class Census(ctypes.Structure):
    _fields_ = (
        ("ops", c_int64),
        ("dynamic_values", c_int64),
        ("mutable_values", c_int64),
        ("fingerprint", ctypes.c_uint64),
    )


class Nesting(ctypes.Structure):
    _fields_ = (("deepest", c_int64), ("last", c_int64))


class Piece(ctypes.Structure):
    _fields_ = (("address", c_void_p), ("length", c_size_t))


Receiver = CFUNCTYPE(None, c_char_p)
OpReceiver = CFUNCTYPE(None, c_void_p)
ByteReceiver = CFUNCTYPE(None, Piece)
ErrorReceiver = CFUNCTYPE(None, c_void_p, c_char_p)
Listener = CFUNCTYPE(None, c_char_p, c_void_p, c_char_p, c_void_p, c_char_p)
_Out = POINTER(c_void_p)


def _load(loader: type[ctypes.CDLL]) -> ctypes.CDLL:
    """Importing `torch_mlir.ir` has loaded the library that the plugin links to."""
    library = load_plugin(loader)
    for name, result, *arguments in (
        ("tmsAddResolvePass", None, c_void_p, c_bool, c_int64),
        ("tmsDescribe", None, c_void_p, c_bool, c_bool, POINTER(c_char_p), Receiver),
        ("tmsDescribeTables", None, Receiver),
        ("tmsEndInterruptWatch", c_bool),
        ("tmsFind", None, c_void_p, POINTER(c_char_p), OpReceiver),
        ("tmsHide", None, c_void_p, c_bool),
        ("tmsMeasureNesting", Nesting, c_char_p, c_size_t),
        ("tmsParseGuarded", c_int, c_void_p, c_char_p, c_size_t, c_bool, ErrorReceiver, _Out),
        ("tmsRawElements", c_void_p, c_void_p),
        ("tmsResolve", c_bool, c_void_p, c_int64, POINTER(c_char_p), Listener),
        ("tmsReveal", None, c_void_p),
        ("tmsRunGuarded", c_int, c_void_p, c_void_p, ErrorReceiver, c_bool, c_double),
        ("tmsTakeCensus", None, c_void_p, POINTER(Census)),
        ("tmsWatchForInterrupt", None),
        ("tmsWrite", None, c_void_p, c_bool, c_bool, c_bool, ByteReceiver),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


plugin = _load(ctypes.CDLL)
plugin_with_gil = _load(ctypes.PyDLL)
"""For calls that may reach the diagnostic handlers of MLIR's Python bindings."""

_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def disabled_names() -> ctypes.Array[c_char_p]:
    """The rewrites that are switched off, as the plugin takes them."""
    return name_list(switches.current().disabled)


def name_list(names: Collection[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * (len(names) + 1))(*(name.encode() for name in names), None)


def op_of(handle: int) -> ir.Operation:
    capsule = _new_capsule(handle, b"torch_mlir.ir.Operation._CAPIPtr", None)
    return ir.Operation._CAPICreate(capsule).operation


def location_of(handle: int) -> ir.Location:
    return ir.Location._CAPICreate(_new_capsule(handle, b"torch_mlir.ir.Location._CAPIPtr", None))


def module_of(handle: int) -> ir.Module:
    """It takes the module over."""
    return ir.Module._CAPICreate(_new_capsule(handle, b"torch_mlir.ir.Module._CAPIPtr", None))


def context_handle(context: ir.Context) -> int:
    return int(_capsule_pointer(context._CAPIPtr, b"torch_mlir.ir.Context._CAPIPtr"))


def op_handle(root: ir.Module | ir.Operation) -> int:
    """The `MlirOperation` behind a Python object, which must outlive its use."""
    return int(_capsule_pointer(root.operation._CAPIPtr, b"torch_mlir.ir.Operation._CAPIPtr"))


def attribute_handle(attribute: ir.Attribute) -> int:
    return int(_capsule_pointer(attribute._CAPIPtr, b"torch_mlir.ir.Attribute._CAPIPtr"))


def manager_handle(manager: PassManager) -> int:
    name = b"torch_mlir.passmanager.PassManager._CAPIPtr"
    return int(_capsule_pointer(manager._CAPIPtr, name))
