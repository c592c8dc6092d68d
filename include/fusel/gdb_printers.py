"""Has gdb print fusel's containers and expressions briefly. Load it with `source <this file>`.

The printers read only the host's memory, so they work on a core dump, and never wait for a device.
"""

import re
from itertools import pairwise

import gdb  # type: ignore[import-untyped]  # only gdb itself has this module
import gdb.printing  # type: ignore[import-untyped]

CONTAINER = re.compile(r"fusel::(vector|matrix|tensor|scalar|multivector)<")
EXPRESSION = re.compile(r"fusel::(detail::tree|any_expression|array_ref)<")
ARRAY_LEAF = re.compile(r"fusel::detail::(data|matrix|tensor)_leaf<")


def plain_type(value: gdb.Value) -> gdb.Type:
    return value.type.strip_typedefs().unqualified()


def name_of(value: gdb.Value) -> str:
    return str(plain_type(value))


def items_of(array: gdb.Value) -> list[gdb.Value]:
    """The elements of a std::array, in libstdc++ or libc++."""
    items = array[plain_type(array).fields()[0]]
    first, last = plain_type(items).range()
    return [items[k] for k in range(first, last + 1)]


def offsets_of(storage: gdb.Value) -> list[int]:
    offsets = storage["offsets"]
    try:
        first, end = offsets["_M_impl"]["_M_start"], offsets["_M_impl"]["_M_finish"]
    except gdb.error:
        first, end = offsets["__begin_"], offsets["__end_"]
    return [int(first[k]) for k in range(int(end - first))]


def storage_behind(handle: gdb.Value) -> gdb.Value:
    shared = handle["object_"]
    while shared["successor"]["object_"]:
        shared = shared["successor"]["object_"]
    return shared["data"]


def extents_of(storage: gdb.Value, by_columns: bool) -> list[int]:
    rank = int(storage["extents"]["rank"])
    if rank > 0:
        return [int(extent) for extent in items_of(storage["extents"]["extents"])[:rank]]
    grid = storage["grid"]
    if int(grid["pitch"]) == 0:
        return offsets_of(storage)[-1:] or [0]
    lines, length = int(grid["lines"]), int(grid["length"])
    return [length, lines] if by_columns else [lines, length]


def spelled(extents: list[int]) -> str:
    return " x ".join(str(extent) for extent in extents)


class ContainerPrinter:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        name, owner = name_of(self.value), self.value
        if name.startswith("fusel::multivector<"):
            owner = items_of(owner["components_"])[0]
        storage = owner["data_"]["shared_"]["object_"]["data"]
        offsets = offsets_of(storage)
        if not offsets:
            return f"{name}, empty and of no context"
        if name.startswith("fusel::scalar<"):
            return f"{name} on device {int(storage['home'])}"

        by_columns = "column_major" in name
        text = f"{name} of {spelled(extents_of(storage, by_columns))}"
        if len(offsets) == 2:
            return f"{text}, on one device"
        axis = 1 if by_columns else int(storage["split_axis"])
        pitch = max(int(storage["grid"]["pitch"]), 1)
        shares = [str(-(-(end - start) // pitch)) for start, end in pairwise(offsets)]
        return f"{text}, split along axis {axis} as {' + '.join(shares)}"


def members_of(value: gdb.Value) -> list[gdb.Value]:
    """The members and bases of a struct, or the elements of an array."""
    kind = plain_type(value)
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return [value[k] for k in range(kind.range()[1] + 1)]
    if kind.code != gdb.TYPE_CODE_STRUCT:
        return []
    return [value[field] for field in kind.fields() if hasattr(field, "bitpos")]


def extents_of_leaf(leaf: gdb.Value) -> list[int]:
    is_by_columns = name_of(leaf).startswith("fusel::detail::matrix_leaf<") and name_of(leaf).endswith("true>")
    return extents_of(storage_behind(leaf["source"]), is_by_columns)


def arrays_within(value: gdb.Value) -> list[list[int]]:
    if ARRAY_LEAF.match(name_of(value)):
        return [extents_of_leaf(value)]
    return [extents for member in members_of(value) for extents in arrays_within(member)]


def shape_of(tree: gdb.Value) -> list[int] | None:
    """The shape that an expression's containers and shifts give it, or None.

    Other views store no shape: they work it out when they are used.
    """
    children = members_of(tree["proto_expr_"])
    if EXPRESSION.match(name_of(children[0])):
        shapes = [shape_of(child) for child in children]
        return next((shape for shape in shapes if shape and 1 not in shape), None)
    leaf = children[0]
    if ARRAY_LEAF.match(name_of(leaf)):
        return extents_of_leaf(leaf)
    return shape_of(leaf["source"]) if name_of(leaf).startswith("fusel::detail::shift_leaf<") else None


class ExpressionPrinter:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        if shape := shape_of(self.value):
            return f"fusel expression of {spelled(shape)}"
        arrays = dict.fromkeys(spelled(extents) for extents in arrays_within(self.value))
        return "fusel expression" + (f" over arrays of {', '.join(arrays)}" if arrays else "")


def find_printer(value: gdb.Value) -> ContainerPrinter | ExpressionPrinter | None:
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    name = plain_type(value).tag or ""
    if not name.endswith(">"):
        return None
    if CONTAINER.match(name):
        return ContainerPrinter(value)
    return ExpressionPrinter(value) if EXPRESSION.match(name) else None


gdb.printing.register_pretty_printer(None, find_printer)
