"""Lowers `stablehlo.scatter` to loops, which StableHLO's own lowering to linalg does not."""

import re

from torch_mlir import ir

from torch_mlir_static.ir import ops


def expand_all(module: ir.Module) -> None:
    """Replace each scatter into one static tensor by a call of a function that loops."""
    scatters = [op for op in ops.walk(module) if op.name == "stablehlo.scatter"]
    for number, op in enumerate(scatters):
        if len(op.results) == 1 and all(value.type.has_static_shape for value in op.operands):
            _expand(module, op, f"__scatter_{number}")


def _expand(module: ir.Module, op: ir.Operation, name: str) -> None:
    parsed = ir.Module.parse(_functions(op, name), module.context)
    loops, combine = parsed.body.operations
    old, new = op.regions[0].blocks[0], combine.regions[0].blocks[0]
    terminator = new.operations[0]
    for before, after in zip(old.arguments, new.arguments, strict=True):
        before.replace_all_uses_with(after)
    *body, returned = list(old.operations)
    for inner in body:
        inner.move_before(terminator)
    terminator.operands[0] = returned.operands[0]
    module.body.append(loops)
    module.body.append(combine)
    call = ir.Operation.create(
        "func.call",
        [op.result.type],
        list(op.operands),
        {"callee": ir.FlatSymbolRefAttr.get(name, module.context)},
        loc=op.location,
        ip=ir.InsertionPoint(op),
    )
    op.result.replace_all_uses_with(call.result)
    op.erase()


def _functions(op: ir.Operation, name: str) -> str:
    """The text of `@name`, and of an empty `@name_combine` for the scatter's region."""
    operand, indices, updates = (value.type for value in op.operands)
    buffer, cell = str(operand).replace("tensor", "memref"), f"tensor<{operand.element_type}>"
    largest = max(indices.shape, default=1)
    numbers = {0, 1, *range(min(largest, operand.rank)), *operand.shape, *updates.shape}
    loops = [
        f"scf.for %u{dim} = %c0 to %c{size} step %c1 {{" for dim, size in enumerate(updates.shape)
    ]
    source = ",".join(f"%u{dim}" for dim in range(updates.rank))
    place = ",".join(f"%at{dim}" for dim in range(operand.rank))
    return f"""
    func.func private @{name}(%x: {operand}, %indices: {indices}, %updates: {updates})
        -> {operand} {{
      {" ".join(f"%c{number} = arith.constant {number} : index" for number in numbers)}
      %inside0 = arith.constant true
      %out = memref.alloc() : {buffer}
      bufferization.materialize_in_destination %x in writable %out : ({operand}, {buffer}) -> ()
      {" ".join(loops)}
        {" ".join(_destination(op))}
        scf.if %inside{operand.rank} {{
          %old = memref.load %out[{place}] : {buffer}
          %new = tensor.extract %updates[{source}] : {updates}
          %a = tensor.from_elements %old : {cell}
          %b = tensor.from_elements %new : {cell}
          %both = func.call @{name}_combine(%a, %b) : ({cell}, {cell}) -> {cell}
          %value = tensor.extract %both[] : {cell}
          memref.store %value, %out[{place}] : {buffer}
        }}
      {"}" * len(loops)}
      %result = bufferization.to_tensor %out restrict : {buffer} to {operand}
      return %result : {operand}
    }}
    func.func private @{name}_combine(%a: {cell}, %b: {cell}) -> {cell} {{ return %b : {cell} }}
    """


def _destination(op: ir.Operation) -> list[str]:
    """Ops that give `%at<dim>`, where the update `%u<dim>` goes, and whether that is in bounds."""
    operand, indices, updates = (value.type for value in op.operands)
    text = str(op.attributes["scatter_dimension_numbers"])

    def field(name: str) -> list[int]:
        found = re.search(rf"\b{name} = (\[[^\]]*\]|\d+)", text)
        return [int(number) for number in re.findall(r"\d+", found[1])] if found else []

    window, indexed = field("update_window_dims"), field("scatter_dims_to_operand_dims")
    batching = field("input_batching_dims")
    (vector,) = field("index_vector_dim") or [0]
    position = [f"%u{dim}" for dim in range(updates.rank) if dim not in window]
    offsets = {
        dim: position[source - (source > vector)]
        for dim, source in zip(batching, field("scatter_indices_batching_dims"), strict=True)
    }
    dropped = batching + field("inserted_window_dims")
    kept = [dim for dim in range(operand.rank) if dim not in dropped]
    offsets |= {dim: f"%u{source}" for dim, source in zip(kept, window, strict=True)}

    lines = []
    for dim, size in enumerate(operand.shape):
        start = "%c0"
        if dim in indexed:
            where = list(position)
            if vector < indices.rank:
                where.insert(vector, f"%c{indexed.index(dim)}")
            start = f"%start{dim}"
            lines += [
                f"%raw{dim} = tensor.extract %indices[{','.join(where)}] : {indices}",
                f"{start} = arith.index_cast %raw{dim} : {indices.element_type} to index",
            ]
        lines += [
            f"%at{dim} = arith.addi {start}, {offsets.get(dim, '%c0')} : index",
            f"%fits{dim} = arith.cmpi ult, %at{dim}, %c{size} : index",
            f"%inside{dim + 1} = arith.andi %inside{dim}, %fits{dim} : i1",
        ]
    return lines
