"""Checks the data that a user gives for a buffer, a port or an argument, and packs it."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stallscope.design import limits, packing
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.resources import Words
from stallscope.design.types import Float, Int, Struct, Type, Vector, byte_size
from stallscope.python.caller import blaming
from stallscope.python.constants import Constant


def as_words(type: Type, data: object, what: str, where: Source | None) -> Words:
    """A copy of `data`, which has one element in each row. `what` names it in messages: "the data of buffer 'x'".

    Floats are rounded to the type; any other loss is an error. A struct is a record, a tuple or a dict.
    """
    with blaming(where):
        if not isinstance(data, list | tuple | range | np.ndarray) or getattr(data, "ndim", 1) == 0:
            kind = data.__class__.__name__
            raise StallscopeError(f"{what} is of type {kind}: give a NumPy array or a list of {type}")
        # Not by `len`, which fails on a huge range.
        if len(data[limits.BUFFER_BYTES // byte_size(type) :][:1]):
            raise StallscopeError(f"{what} has too many elements: give at most {limits.BUFFER_BYTES:,} bytes")
        return packing.pack(type, _converted(type, data, what))


def _converted(type: Type, rows: Any, what: str) -> NDArray[Any]:
    result = np.zeros(len(rows), packing.dtype_of(type))
    if not len(rows):
        return result
    if (
        isinstance(rows, np.ndarray)
        and (rows.dtype, rows.shape) == (result.dtype, result.shape)
        and packing.fills_dtype(type)
    ):
        return rows
    if not isinstance(rows, np.ndarray):
        rows = [np.asarray(row)[()] if isinstance(row, Constant) else row for row in rows]
    if isinstance(type, Struct):
        for (name, field), column in zip(type.fields, _columns(type, rows, what), strict=True):
            result[name] = _converted(field, column, f"field '{name}' of {what}")
        return result
    lane = type.element if isinstance(type, Vector) else type
    given = _as_array(rows, lane, what)
    if given.shape != result.shape:
        wanted = f"a last axis of {type.lanes} lanes" if isinstance(type, Vector) else "one axis"
        raise StallscopeError(f"{what} has shape {given.shape}, but {type} needs {wanted}: reshape it")
    _check_numbers(lane, given, what)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            result[...] = given
    except OverflowError:
        raise StallscopeError(f"{what} holds an integer too large for {type}: give it as a float") from None
    return result


def _as_array(rows: Any, lane: Int | Float, what: str) -> NDArray[Any]:
    if isinstance(rows, np.ndarray):
        return rows
    try:
        array = np.array(rows)
    except ValueError:
        raise StallscopeError(f"the rows of {what} differ in length: give them all the same") from None
    # NumPy makes floats of a list that holds both small integers and ones of 64 bits.
    return np.array(rows, object) if array.dtype.kind == "f" and isinstance(lane, Int) else array


def _columns(type: Struct, rows: Any, what: str) -> list[Any]:
    names = [name for name, _ in type.fields]
    if isinstance(rows, np.ndarray) and rows.ndim == 1 and set(rows.dtype.names or ()) == set(names):
        return [rows[name] for name in names]

    def fields(row: Any) -> list[Any]:
        keys = row.dtype.names if isinstance(row, np.void) else row if isinstance(row, dict) else None
        if set(keys or ()) == set(names):
            return [row[name] for name in names]
        if isinstance(row, tuple | list) and len(row) == len(names):
            return list(row)
        raise StallscopeError(f"{what} does not match {type}: give a structured array with fields {', '.join(names)}")

    return list(zip(*map(fields, rows), strict=True))


def _check_numbers(type: Int | Float, given: NDArray[Any], what: str) -> None:
    kind = given.dtype.kind
    if kind == "O" and all(isinstance(number, numbers.Real | np.bool_) for number in given.flat):
        kind = "i" if all(isinstance(number, numbers.Integral | np.bool_) for number in given.flat) else "f"
    if kind not in "biuf":
        raise StallscopeError(f"{what} holds {given.dtype}, not numbers: give numbers for {type}")
    if isinstance(type, Float):
        return
    if kind == "f":
        raise StallscopeError(f"{what} holds floats, but the type is {type}: convert them with .astype(int)")
    for number in (int(given.min()), int(given.max())):
        if not type.least <= number <= type.most:
            raise StallscopeError(
                f"{what} holds {number}, which does not fit {type}: keep it from {type.least} to {type.most}, "
                "or use a wider type"
            )
