"""Text with streamed weights is what MLIR's own printer gives."""

import io

import numpy as np
import pytest
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops, printing, resources

NAMES = ["w", "a b", 'x/é"\n', "1st", "l.0$_", "\n{-#\n\n#-}\n"]


def holding(arrays):
    context = ops.new_context()
    module = ir.Module.create(ir.Location.unknown(context))
    for index, (name, array) in enumerate(arrays.items()):
        element = ir.IntegerType.get_signless(8, context)
        type = ir.RankedTensorType.get([array.nbytes], element, loc=module.operation.location)
        module.operation.attributes[f"t.{index:05}"] = ir.DenseResourceElementsAttr.get_from_buffer(
            array.view(np.uint8), name, type, alignment=array.itemsize, context=context
        )
    return module


def printed(module, **options):
    printing.print_module(module, stream := io.BytesIO(), **options)
    return stream.getvalue().decode()


@pytest.mark.parametrize("size", [1, 7, 2**16 - 1, 2**16, 2**18 + 1])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_resources_of_any_name_and_size(size, dtype):
    random = np.random.default_rng(0)
    arrays = {name: random.integers(256, size=size).astype(dtype) for name in NAMES}
    module = holding(arrays)
    module.operation.attributes["t.dense"] = literals.to_dense(
        np.arange(20_000), [20_000], "i64", module.context
    )
    assert printed(module) == str(module)
    found = {item.name: bytes(item.data) for item in resources.of(module)}
    assert found == {name: array.tobytes() for name, array in arrays.items()}


def test_so_many_resources_that_their_names_are_a_large_piece():
    module = holding({f"{'layer' * 20}.{n}": np.full(3, n, np.int32) for n in range(2000)})
    assert printed(module, generic=True) == module.operation.get_asm(print_generic_op_form=True)


@pytest.mark.parametrize("value", ["1 : i32", "dense_resource<elided> : tensor<2xf32>"])
def test_without_data(value):
    module = ir.Module.parse(f"module attributes {{t.x = {value}}} {{}}", ops.new_context())
    assert printed(module) == str(module)
    assert resources.of(module) == []


def test_a_large_resource_is_not_copied():
    array = np.zeros(2**20, np.uint8)
    (found,) = resources.of(holding({"w": array}))
    assert np.shares_memory(array, np.frombuffer(found.data, np.uint8))
