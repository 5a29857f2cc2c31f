"""Guesses at periods. A wrong guess costs time, but a proof will not hold for it."""

from collections.abc import Iterator

import numpy as np

from .probe import Log

_MOST_LANDINGS = 1024
_MOST_SAMPLES, _PAUSE = 10_000, 8
"""Each look interrupts the native code, so after that many a sampler pauses for so many times as long."""
_HASH_PRIME = (1 << 32) - 5


def _recurrence(hashes: bytearray) -> int | None:
    """The least distance, in hashes of four bytes, at which their last third also occurs earlier."""
    backwards, found = hashes[::-1], 0
    third = backwards[: 4 * (len(hashes) // 12 + 1)]
    while (found := backwards.find(third, found + 1)) > 0:
        if found % 4 == 0:
            return found // 4
    return None


class Trace:
    """The signatures of consecutive cycles. It sees every decision, but only the probe can record it."""

    def __init__(self, first_look: int) -> None:
        self._signatures, self._lengths = bytearray(), bytearray()
        self.next_look = first_look

    def __len__(self) -> int:
        return len(self._signatures) // 4

    def add(self, log: Log, began: int) -> None:
        lengths = np.diff(log.cycles, prepend=began)
        self._signatures += ((log.signatures ^ log.signatures >> 32) + lengths).astype(np.uint32).tobytes()
        self._lengths += lengths.tobytes()

    def period(self) -> int | None:
        self.next_look += self.next_look // 2 + 1
        count = _recurrence(self._signatures)
        return count and int(np.frombuffer(self._lengths[-8 * count :], np.int64).sum())


class Sampler:
    """Looks at the state each time that a link could be back at the same credit.

    That finds periods of millions of cycles at the speed of the plain code.
    """

    def __init__(self, interval: int, now: int) -> None:
        self._interval, self.due = interval, now + interval
        self._checksum, self._changes, self._next_look = 0, bytearray(), 3

    def sample(self, checksum: int) -> int | None:
        """Returns a period, if one shows."""
        change, self._checksum = (checksum - self._checksum) % (1 << 64) % _HASH_PRIME, checksum
        self._changes += change.to_bytes(4, "little")
        self.due += self._interval
        if len(self._changes) // 4 < self._next_look:
            return None
        self._next_look += self._next_look // 3
        count = _recurrence(self._changes)
        if self._next_look > _MOST_SAMPLES:
            self.due += _PAUSE * _MOST_SAMPLES * self._interval
            self._changes, self._next_look = bytearray(), 3
        return count and count * self._interval


class Landings:
    """The states in which jumps have ended. When the way between them repeats, there is an outer loop."""

    def __init__(self) -> None:
        self._last: tuple[int, int] | None = None
        self._legs: list[tuple[int, int]] = []
        """From each landing to the next: the cycles, and the change in the checksum."""

    def add(self, cycle: int, checksum: int) -> None:
        if self._last:
            self._legs.append((cycle - self._last[0], (checksum - self._last[1]) % (1 << 64)))
            del self._legs[:-_MOST_LANDINGS]
        self._last = cycle, checksum

    def periods(self) -> Iterator[int]:
        """The cycles of each sequence of legs that has just occurred twice in a row, and repeats no shorter one."""
        legs, found = self._legs, list[int]()
        for count in range(1, len(legs) // 2 + 1):
            is_square = legs[-1] == legs[-1 - count] and legs[-count:] == legs[-2 * count : -count]
            if is_square and not any(legs[-count:] == legs[-each:] * (count // each) for each in found):
                found.append(count)
                yield sum(cycles for cycles, _ in legs[-count:])
