"""The words in each channel, which Python owns so that their ring can grow."""

import numpy as np

from stallscope.design.resources import Words
from stallscope.design.types import byte_size

from .emit.layout import leaves_of, read_around, write_around
from .emit.state import State
from .parts.channels import ChannelCode

_FIRST_SLOTS = 1024


class ChannelWords:
    """A channel's ring, an input port's data or an output port's record. A ring is a `Window`."""

    def __init__(self, state: State, code: ChannelCode, capacity: int) -> None:
        self._state, self._code, plan = state, code, code.plan
        self.channel, self.is_ring = plan.channel, code.is_ring
        state[code.capacity] = capacity
        self.size = byte_size(plan.channel.type) if code.carries_values else 0
        self.leaves = leaves_of(plan.channel.type) if code.is_ring else []
        if plan.writer is None:
            data = plan.channel.data if plan.channel.data is not None else np.zeros((0, self.size), np.uint8)
            # A site that is predicated off looks at the word before the first.
            self._words = np.pad(data[:, : self.size], ((1, 0), (0, 0)))
        else:
            slots = 1 << min(capacity, _FIRST_SLOTS - 1).bit_length() if code.is_ring else _FIRST_SLOTS
            self._words = np.zeros((slots, self.size), np.uint8)
        self._publish()

    def make_room(self) -> None:
        state, code = self._state, self._code
        is_record = code.plan.reader is None and code.carries_values
        if (code.is_ring or is_record) and state[code.written if is_record else code.max_fill] >= len(self._words):
            # In a ring laid twice end to end, every word is in its place under the wider mask too.
            self._words = np.tile(self._words, (2, 1))
            self._publish()

    def recorded(self) -> Words:
        count = self._state[self._code.read]
        if self._code.carries_values:
            return self._words[:count].copy()
        return np.broadcast_to(np.uint8(0), (count, byte_size(self._code.plan.channel.type)))

    def read(self, state: State) -> bytes:
        """The words in a ring, from the oldest on."""
        read = state[self._code.read]
        return read_around(self._words.data.cast("B"), read * self.size, (state[self._code.written] - read) * self.size)

    def write(self, state: State, data: bytes) -> None:
        write_around(self._words.data.cast("B"), state[self._code.read] * self.size, data)

    def _publish(self) -> None:
        """Tells the generated code where the words are, and how many there is room for."""
        state, code = self._state, self._code
        leading = int(code.plan.writer is None)
        state[code.mask] = len(self._words) - 1
        state[code.words] = self._words.ctypes.data + leading * self.size
        state[code.port_words] = len(self._words) - leading
