"""Packs a user's data for a type of OpenCL C, whose structs hold padding and whose arrays have no shape."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stallscope.design.errors import StallscopeError
from stallscope.design.padding import is_padding
from stallscope.design.resources import Words
from stallscope.design.types import Int, Scalar, Struct, Type, Vector, byte_size, members
from stallscope.python.constants import Constant

from .data import as_words


def scalars_of(type: Type, offset: int = 0, *, padding: bool = False) -> Iterator[tuple[int, Scalar]]:
    """Each number in a value of this type, in order, with its offset in bytes."""
    if not isinstance(type, Vector | Struct):
        yield offset, type
        return
    for position, member in enumerate(members(type)):
        if padding or not (isinstance(type, Struct) and is_padding(type.fields[position][0])):
            yield from scalars_of(member, offset, padding=padding)
        offset += byte_size(member)


def c_word(type: Type, value: object, what: str) -> Words:
    """One value: its numbers in order however nested, a dictionary of its fields, or a number for every lane."""
    numbers = np.array([list(_numbers_in(type, value, what))], object)
    wanted = len(list(scalars_of(type)))
    if numbers.size != wanted and not (isinstance(value, np.void) and numbers.size > wanted):
        hint = " (a vector of 3 has 4 lanes)" if isinstance(type, Vector) and numbers.size == 3 == wanted - 1 else ""
        raise StallscopeError(f"{what} has {numbers.size} numbers: give {wanted} for {type}{hint}")
    return _from_columns(type, list(numbers.T), what)


def c_words(type: Type, data: object, what: str) -> Words:
    """Many values. An array of any shape is read in C's order, and converted number by number."""
    if isinstance(data, list | tuple) and members(type) and data:
        return np.vstack([c_word(type, value, f"an element of {what}") for value in data])
    if not isinstance(data, np.ndarray):
        return as_words(type, data, what, None)
    if data.dtype.names:
        return _from_columns(type, list(_columns_of(data.reshape(-1))), what)
    scalars = [scalar for _, scalar in scalars_of(type)]
    is_raw = data.dtype == np.uint8 and len(set(scalars)) > 1
    width = byte_size(type) if is_raw else len(scalars)
    if data.size % width:
        raise StallscopeError(
            f"{what} has {data.size:,} {'bytes' if is_raw else 'numbers'}, and each {type} takes {width}: "
            "give a whole number of elements"
        )
    rows = data.reshape(-1, width)
    return np.array(rows, order="C") if is_raw else _from_columns(type, list(rows.T), what)


def _numbers_in(type: Type | None, value: Any, what: str) -> Iterator[object]:
    if isinstance(value, Constant):
        value = np.asarray(value)[()]
    if isinstance(value, Mapping):
        named = type.fields if isinstance(type, Struct) else ()
        fields = {name: field for name, field in named if not is_padding(name)}
        if set(value) != set(fields):
            raise StallscopeError(f"{what} has the fields {', '.join(map(str, value))}: give those of {type}")
        for name, field in fields.items():
            yield from _numbers_in(field, value[name], what)
    elif isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim):
        for member in value:
            yield from _numbers_in(None, member, what)
    elif isinstance(value, np.void) and value.dtype.names:
        yield from (column[0] for column in _columns_of(np.array([value])))
    else:
        yield from [value] * (type.lanes if isinstance(type, Vector) else 1)


def _columns_of(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    if rows.ndim > 1:
        for position in range(rows.shape[1]):
            yield from _columns_of(rows[:, position])
    elif rows.dtype.names:
        for name in rows.dtype.names:
            yield from _columns_of(rows[name])
    else:
        yield rows


def _from_columns(type: Type, columns: list[NDArray[Any]], what: str) -> Words:
    """The columns may include the padding, as those of a saved buffer do."""
    places = list(scalars_of(type))
    if len(columns) != len(places):
        wanted, places = len(places), list(scalars_of(type, padding=True))
        if len(columns) != len(places):
            raise StallscopeError(f"each element of {what} has {len(columns)} numbers: give {wanted} for {type}")
    words = np.zeros((len(columns[0]), byte_size(type)), np.uint8)
    for (offset, scalar), column in zip(places, columns, strict=True):
        held = _with_sign_of(column, scalar) if isinstance(type, Struct) else scalar
        words[:, offset : offset + byte_size(scalar)] = as_words(held, column, what, None)
    return words


def _with_sign_of(column: NDArray[Any], field: Scalar) -> Scalar:
    """LLVM may not record whether a struct's field is signed, so it is taken as signed if the data has a negative."""
    is_whole = all(isinstance(number, int | np.integer) for number in column[: None if column.dtype == object else 1])
    return Int(field.bits, bool(column.min() < 0)) if isinstance(field, Int) and len(column) and is_whole else field
