"""`memcpy` and `memset`. Outside a pipeline, one of a whole array is a loop that moves an element a cycle."""

import math

from stallscope.design.body import Counting
from stallscope.design.types import I64, byte_size
from stallscope.design.values import Op, Value
from stallscope.frontend.c.lowering import accesses
from stallscope.frontend.c.lowering.context import UnitContext
from stallscope.frontend.c.lowering.items import Reference
from stallscope.frontend.c.memory.storage import Space

_MOST_AT_ONCE = 4
"""Elements. Vitis keeps so small an array in registers."""


def move(unit: UnitContext, target: Reference, source: Reference | Value, size: Value, *, at_once: bool) -> None:
    """`source` is a pointer, or the byte to fill with."""
    values, body = unit.values, unit.body
    ends = [address for each in (target, source) if isinstance(each, Reference) for _, address in each.options]
    ports = [each for each in ends if each.storage.space is Space.GLOBAL]
    stride = max((byte_size(each.storage.element) for each in ports or ends), default=1)
    if size.is_constant:
        if at_once or size.detail <= _MOST_AT_ONCE * stride:
            return _at_once(unit, target, source, size)
        stride = math.gcd(stride, size.detail)
    zero, one, step = (values.constant(I64, number) for number in (0, 1, stride))
    size = values.convert(size, I64)
    if not size.is_constant:
        message = f"this moves {{value}} bytes, which is no whole number of elements of {stride}: give a multiple"
        is_ragged = values.invert(values.binary(Op.EQUAL, values.binary(Op.REMAINDER, size, step), zero))
        body.check(is_ragged, message, size)
    count = values.binary(Op.DIVIDE, size, step)
    most = count.bounds[1] if count.bounds else I64.most
    loop = body.open_loop(values.binary(Op.LESS, zero, count))
    index = loop.carry("an element's index", zero, (0, max(most - 1, 0)))
    index.next = values.binary(Op.ADD, index.current, one)
    loop.counting = Counting(index, 1, count, most)

    def element(pointer: Reference) -> Reference:
        return Reference(
            tuple((test, accesses.stepped(unit, at, index.current, stride)) for test, at in pointer.options)
        )

    _at_once(unit, element(target), element(source) if isinstance(source, Reference) else source, step)
    body.close_loop(values.binary(Op.LESS, index.next, count))
    return None


def _at_once(unit: UnitContext, target: Reference, source: Reference | Value, size: Value) -> None:
    if isinstance(source, Reference):
        accesses.copy(unit, target, source, size, is_volatile=False)
    else:
        accesses.fill(unit, target, source, size)
