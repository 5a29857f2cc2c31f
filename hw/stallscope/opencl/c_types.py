"""C's structs and arrays as types of the design, in which padding is a field like any other."""

from stallscope.design.padding import is_padding, padding_name
from stallscope.design.types import Float, Int, Struct, Type, Vector

BYTE = Int(8, signed=False)


def data_name(field_name: str) -> str:
    """The name for a field that holds data, which must not pass for padding."""
    return field_name + "_" if is_padding(field_name) else field_name


def with_padding_as_data(type: Type) -> Type:
    """For the member that stands for a union, whose padding may hold another member's data."""
    if not isinstance(type, Struct):
        return type
    return Struct(
        tuple((f"_union{name}" if is_padding(name) else name, with_padding_as_data(each)) for name, each in type.fields)
    )


def row_of(element: Type, count: int) -> Type:
    """The type of an array that is part of a value."""
    if isinstance(element, Int | Float):
        return Vector(element, count)
    return unnamed_struct([element] * count)


def unnamed_struct(types: list[Type]) -> Struct:
    return Struct(tuple((f"_{position}", type) for position, type in enumerate(types)))


def padded_struct(placed: list[tuple[str, int, Type]], size: int) -> Struct:
    """From each field's name, offset in bytes and type."""
    fields: list[tuple[str, Type]] = []
    end = gaps = 0
    for name, offset, type in [*placed, ("", size, BYTE)]:
        if offset > end:
            fields.append((padding_name(gaps), BYTE if offset - end == 1 else Vector(BYTE, offset - end)))
            gaps += 1
        fields.append((name, type))
        end = offset + type.bits // 8
    return Struct(tuple(fields[:-1]))
