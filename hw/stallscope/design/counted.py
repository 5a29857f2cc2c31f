"""Loops over a range: from a start, in steps, up or down to just short of a stop."""

from dataclasses import replace

from .body import Body, Counting
from .ranges import is_below, is_equal, range_of
from .types import Int
from .values import Op, Value


class CountedLoop:
    """Opens a loop in `body`. `start`, `stop` and `step` have one signed type, and a step of zero makes no trip."""

    def __init__(self, body: Body, name: str, start: Value, stop: Value, step: Value) -> None:
        assert isinstance(start.type, Int) and start.type.signed
        values = self._values = body.values
        self._body, self._type, self._stop, self._step = body, start.type, stop, step
        self._falls = is_below(values, step, 0)
        self.runs = values.all_of(values.invert(is_equal(values, step, 0)), self._is_short_of_stop(start))
        """Whether the range holds anything."""
        self.loop = body.open_loop(self.runs)
        self._carry = self.loop.carry(name, start, _index_bounds(start, stop, step))
        self.index = self._carry.current
        self._carry.next = values.binary(Op.ADD, self.index, step)
        if step.is_constant and step.detail:
            self.loop.counting = Counting(self._carry, step.detail, stop, _most_trips(start, stop, step.detail))

    def close(self, leaves: Value | None = None) -> None:
        """`leaves` is true in a trip that ends the loop early."""
        again = self._has_more()
        if leaves is not None:
            again = self._values.all_of(self._values.invert(leaves), again)
            if self.loop.counting:
                self.loop.counting = replace(self.loop.counting, stop=None)
        self._body.close_loop(again)

    def _is_short_of_stop(self, index: Value) -> Value:
        values = self._values
        above, below = values.binary(Op.LESS, self._stop, index), values.binary(Op.LESS, index, self._stop)
        return values.select(self._falls, above, below)

    def _has_more(self) -> Value:
        (least, most), (least_step, most_step) = range_of(self.index), range_of(self._step)
        if self._type.least <= least + least_step and most + most_step <= self._type.most:
            return self._is_short_of_stop(self._carry.next)
        # The step after the last trip may wrap. What is left to go cannot, if it is read as unsigned.
        zero = self._values.constant(self._type, 0)
        return self._values.binary(Op.LESS, self._distance(zero, self._step), self._distance(self.index, self._stop))

    def _distance(self, start: Value, end: Value) -> Value:
        values = self._values
        down, up = values.binary(Op.SUBTRACT, start, end), values.binary(Op.SUBTRACT, end, start)
        return values.convert(values.select(self._falls, down, up), Int(self._type.bits, signed=False))


def _most_trips(start: Value, stop: Value, step: int) -> int:
    (least_start, most_start), (least_stop, most_stop) = range_of(start), range_of(stop)
    distance = most_stop - least_start if step > 0 else most_start - least_stop
    return max(-(-distance // abs(step)), 0)


def _index_bounds(start: Value, stop: Value, step: Value) -> tuple[int, int]:
    """Never empty, even for a loop that makes no trip."""
    (least, most), (least_stop, most_stop), (least_step, most_step) = map(range_of, (start, stop, step))
    if start.is_constant and step.is_constant and step.detail:
        last = least + max(_most_trips(start, stop, step.detail) - 1, 0) * step.detail
        return min(least, last), max(least, last)
    if least_step >= 0:
        return least, max(least, most_stop - 1)
    if most_step <= 0:
        return min(most, least_stop + 1), most
    return min(least, least_stop + 1), max(most, most_stop - 1)
