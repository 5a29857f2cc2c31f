"""Round-robin choice in the generated code."""

from collections.abc import Sequence

from ..emit.code import Code
from ..emit.numbers import Number


class RoundRobin:
    def __init__(self, code: Code, count: int) -> None:
        self._code, self._count = code, count
        self._preferred = code.control_cell(bits=count, flags=True)
        """A bit for each position after the one that was granted last."""

    def restart(self) -> None:
        self._preferred.set(0)

    def choose(self, requests: Sequence[Number]) -> list[Number]:
        """Whether each is granted. At most one is."""
        if self._count == 1:
            return list(requests)
        asking = self._code.number(0, self._count)
        for position, request in enumerate(requests):
            asking |= request.resized(self._count) << position
        preferred = asking & self._preferred.get()
        candidates = preferred.differs(0).choose(preferred, asking)
        grant = candidates & -candidates
        self._preferred.set(asking.differs(0).choose(-grant << 1, self._preferred.get()))
        return [(grant >> position).resized(1) for position in range(self._count)]
