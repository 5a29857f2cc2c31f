"""The words in each channel, which Python owns so that their ring can grow."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from stallscope.design.resources import Words
from stallscope.design.types import byte_size
from stallscope_sim.engine.records import PortRecords

from .emit.layout import leaves_of, read_around, write_around
from .emit.state import State, zeros
from .parts.channels import ChannelCode

_FIRST_SLOTS = 1024
_MOST_BATCH_BYTES = 1 << 18


class ChannelWords:
    """A channel's ring, which is a `Window`, an input's data or an output's latest words. A lossy input has two."""

    def __init__(self, state: State, code: ChannelCode, capacity: int, ring: Words, records: PortRecords) -> None:
        self._records, self._first = records, 0
        """An output port's words before number `_first` have gone to the records, and an input's have been read."""
        self._state, self._code, plan = state, code, code.plan
        self.channel, self.is_ring = plan.channel, code.is_ring
        state[code.capacity] = capacity
        self.size = byte_size(plan.channel.type) if code.carries_values else 0
        self.leaves = leaves_of(plan.channel.type) if code.is_ring else []
        self._ring = ring.reshape(-1, self.size) if code.is_ring else ring
        if plan.writer is None:
            data = plan.channel.data if plan.channel.data is not None else np.zeros((0, self.size), np.uint8)
            # A site that is predicated off looks at the word before the first, or after the last.
            self._words = np.pad(data[:, : self.size], ((1, 1), (0, 0)))
        else:
            self._words = np.zeros((_FIRST_SLOTS if plan.reader is None else 0, self.size), np.uint8)
        self._publish()

    def replace_unsent(self, words: Words) -> None:
        """Gives an input port other words to offer. It withdraws those that it holds, too."""
        state, code = self._state, self._code
        state[code.written] = self._first = state[code.read]
        self._words = np.pad(words[:, : self.size], ((1, 1), (0, 0)))
        self._publish()

    def make_room(self) -> None:
        state, code = self._state, self._code
        if code.is_ring and state[code.max_fill] >= len(self._ring):
            # In a ring laid twice end to end, every word is in its place under the wider mask too.
            self._ring = np.tile(self._ring, (2, 1))
            self._publish()
        elif code.plan.reader is None and code.carries_values and state[code.written] >= state[code.port_words]:
            self._hand_over()
            if self._words.nbytes < _MOST_BATCH_BYTES:
                self._words = np.zeros((2 * len(self._words), self.size), np.uint8)
                self._publish()

    def _hand_over(self) -> None:
        written = self._state[self._code.written]
        self._records.add(self.channel, self._words[: written - self._first].tobytes())
        self._first = written
        self._publish()

    def recorded(self, first: int) -> Words:
        count = self._state[self._code.read] - first
        if self._code.carries_values:
            self._hand_over()
            return self._records.of(self.channel, first)[:count]
        return np.broadcast_to(np.uint8(0), (count, byte_size(self._code.plan.channel.type)))

    def read(self, state: State) -> bytes:
        """The words in a ring, from the oldest on."""
        read = state[self._code.read]
        return read_around(self._ring.data.cast("B"), read * self.size, (state[self._code.written] - read) * self.size)

    def write(self, state: State, data: bytes) -> None:
        write_around(self._ring.data.cast("B"), state[self._code.read] * self.size, data)

    def _publish(self) -> None:
        """Tells the generated code where the words are, and how many there is room for."""
        state, code = self._state, self._code
        # The code finds a port's word by its number, so it is given the address that word 0 would have.
        first = self._first - (code.plan.writer is None)
        state[code.mask], state[code.words] = len(self._ring) - 1, self._ring.ctypes.data
        state[code.port_start] = self._words.ctypes.data - first * self.size
        state[code.port_words] = first + len(self._words) - (code.plan.writer is None)


def channel_words(
    state: State, channels: Sequence[ChannelCode], capacities: Sequence[int], records: PortRecords
) -> list[ChannelWords]:
    """The rings start side by side, in the order in which the code goes through them, which the cache is best at."""
    pairs = list(zip(channels, capacities, strict=True))
    sizes = [
        byte_size(code.plan.channel.type) << min(capacity, _FIRST_SLOTS - 1).bit_length() if code.is_ring else 0
        for code, capacity in pairs
    ]
    rings = np.split(zeros(sum(sizes)), list(accumulate(sizes)))
    return [ChannelWords(state, *pair, ring, records) for pair, ring in zip(pairs, rings, strict=False)]
