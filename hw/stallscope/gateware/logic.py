"""Small expressions that several blocks use."""

from collections.abc import Iterable

from amaranth import Cat, Const, Value


def all_of(conditions: Iterable[Value]) -> Value:
    listed = list(conditions)
    return Cat(listed).all() if listed else Const(1)


def any_of(conditions: Iterable[Value]) -> Value:
    listed = list(conditions)
    return Cat(listed).any() if listed else Const(0)


def resized(bits: Value, width: int, *, signed: bool = False) -> Value:
    """`bits`, truncated or extended to `width`."""
    if width <= len(bits):
        return bits[:width]
    return Cat(bits, bits[-1].replicate(width - len(bits)) if signed else Const(0, width - len(bits)))
