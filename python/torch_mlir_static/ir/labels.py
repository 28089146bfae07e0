"""What a function says of its "inputs" and its "outputs": their names, and attributes of each."""

from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from torch_mlir import ir

NAMES = "tf.entry_function"
"""It has lists with commas, so `,` in a name is `%2C`, and `%` is `%25`."""

_ATTRIBUTES = {"inputs": "arg_attrs", "outputs": "res_attrs"}


def list_names(function: ir.Operation, inputs: Iterable[str], outputs: Iterable[str]) -> None:
    def listed(names: Iterable[str]) -> ir.Attribute:
        return ir.StringAttr.get(",".join(n.replace("%", "%25").replace(",", "%2C") for n in names))

    with function.context:
        sides = {"inputs": listed(inputs), "outputs": listed(outputs)}
        function.attributes[NAMES] = ir.DictAttr.get(sides)


def listed_names(function: ir.Operation, side: str) -> tuple[str, ...]:
    """Empty unless there is one name for each."""
    listed = function.attributes.get(NAMES)
    if not isinstance(listed, ir.DictAttr) or side not in listed:
        return ()
    names = tuple(map(unquote, str(getattr(listed[side], "value", "")).split(",")))
    return names if all(names) and len(set(names)) == len(names) == _count(function, side) else ()


def annotate(
    function: ir.Operation, side: str, added: Mapping[int, Mapping[str, ir.Attribute]]
) -> None:
    """Give the ports at these places more attributes."""
    if not added:
        return
    with function.context:
        empty = [ir.DictAttr.get({})] * _count(function, side)
        lists = list(function.attributes.get(_ATTRIBUTES[side]) or empty)
        for place, attributes in added.items():
            others = {item.name: item.attr for item in lists[place]}
            lists[place] = ir.DictAttr.get({**others, **attributes})
        function.attributes[_ATTRIBUTES[side]] = ir.ArrayAttr.get(lists)


def _count(function: ir.Operation, side: str) -> int:
    type = function.attributes["function_type"].value
    return len(type.inputs if side == "inputs" else type.results)
