"""The loops that a launch puts around a kernel's code: over work-items, or for ever."""

from .body import Counting, OpenLoop
from .errors import Source
from .expressions import Expressions
from .network import Implicit
from .ranges import is_equal
from .statements import Loop, LoopKind, NextGroup, Statement
from .types import BOOL, GROUP_ID, I32
from .values import Op, Value

_IDS = (0, I32.most - 1)


def restarting(values: Expressions, body: tuple[Statement, ...], where: Source) -> Loop:
    """The body of an autorun kernel."""
    return OpenLoop(values, values.true, where, LoopKind.RESTART).closed(body, values.true)


class WorkItems:
    """The ids of a work-item, all i32, and the loops that count them.

    The ids can be used before it is known whether the kernel will be wrapped in those loops.
    """

    def __init__(self, values: Expressions, where: Source) -> None:
        self._values, self._where = values, where
        self._groups, *self._items = (OpenLoop(values, values.true, where, LoopKind.WORK_ITEMS) for _ in range(4))
        self._group = self._groups.carry("group_id", values.argument(GROUP_ID, Implicit.FIRST_GROUP))
        zero, one = values.constant(I32, 0), values.constant(I32, 1)
        self._local = [
            loop.carry(f"local_id_{axis}", zero, _IDS) for loop, axis in zip(self._items, "xyz", strict=True)
        ]
        # A carry of its own keeps the multiplication out of every step, and shows that addresses are consecutive.
        self._global_x = self._items[0].carry("global_id_x", self._first_global_id(0), _IDS)
        for carry in (*self._local, self._global_x):
            carry.next = values.binary(Op.ADD, carry.current, one)
        other_sizes = [size(axis) for axis in (1, 2) for size in (self.local_size, self.group_count)]
        is_one_row = values.all_of(*(is_equal(values, size, 1) for size in other_sizes))
        self._items[0].counting = Counting(self._global_x, 1, keeps_rising=is_one_row)

    def local_size(self, axis: int) -> Value:
        return self._lane(self._values.argument(GROUP_ID, Implicit.LOCAL_SIZE), axis)

    def group_count(self, axis: int) -> Value:
        return self._lane(self._values.argument(GROUP_ID, Implicit.GROUP_COUNT), axis)

    def group_id(self, axis: int) -> Value:
        return self._lane(self._group.current, axis)

    def local_id(self, axis: int) -> Value:
        return self._local[axis].current

    def global_id(self, axis: int) -> Value:
        if axis == 0:
            return self._global_x.current
        return self._values.binary(Op.ADD, self._first_global_id(axis), self.local_id(axis))

    def around(self, body: tuple[Statement, ...]) -> Loop:
        """Runs `body` for each work-item of each work-group that the compute unit is given."""
        values = self._values
        values.where = self._where
        for axis, loop in enumerate(self._items):
            body = (loop.closed(body, values.binary(Op.LESS, self._local[axis].next, self.local_size(axis))),)
        ask = NextGroup(
            predicate=values.true, where=self._where, group=values.defined(GROUP_ID), ok=values.defined(BOOL)
        )
        self._group.next = ask.group
        return self._groups.closed((*body, ask), ask.ok)

    def _first_global_id(self, axis: int) -> Value:
        return self._values.binary(Op.MULTIPLY, self.group_id(axis), self.local_size(axis))

    def _lane(self, vector: Value, axis: int) -> Value:
        return self._values.convert(self._values.extract(vector, axis), I32)
