"""The memory of each channel, which Python owns so that it can grow."""

import numpy as np

from stallscope.design.resources import Words
from stallscope.design.types import byte_size

from .channels import STAMP_BYTES, ChannelCode
from .state import State

_FIRST_SLOTS = 1024


class ChannelRings:
    """The words of one channel, and the cycles at which a link's arrive."""

    def __init__(self, state: State, code: ChannelCode, capacity: int) -> None:
        self._state, self._code, plan = state, code, code.plan
        state[code.capacity] = capacity
        self._size = byte_size(plan.channel.type) if code.carries_values else 0
        self._is_port = None in (plan.writer, plan.reader)
        slots = 1 << min(capacity, _FIRST_SLOTS - 1).bit_length()
        self._stamps = np.zeros((slots, STAMP_BYTES if plan.latency else 0), np.uint8)
        if plan.writer is None:
            data = plan.channel.data if plan.channel.data is not None else np.zeros((0, self._size), np.uint8)
            # A site that is predicated off looks at the word before the first.
            self._words = np.pad(data[:, : self._size], ((1, 0), (0, 0)))
        else:
            self._words = np.zeros((_FIRST_SLOTS if self._is_port else slots, self._size), np.uint8)
        self._publish()

    def make_room(self) -> None:
        state, code = self._state, self._code
        if state[code.max_fill] > state[code.mask]:
            # In a ring laid twice end to end, every word is in its place under the wider mask too.
            self._stamps = np.tile(self._stamps, (2, 1))
            self._words = self._words if self._is_port else np.tile(self._words, (2, 1))
            self._publish()
        if code.plan.reader is None and code.carries_values and state[code.written] >= len(self._words):
            self._words = np.tile(self._words, (2, 1))
            self._publish()

    def recorded(self) -> Words:
        count = self._state[self._code.read]
        if self._code.carries_values:
            return self._words[:count].copy()
        return np.broadcast_to(np.uint8(0), (count, byte_size(self._code.plan.channel.type)))

    def held(self, now: int, *, words: bool) -> tuple[bytes, bytes]:
        """How long each word in the channel is still under way and, if asked, the words."""
        slots = np.arange(self._state[self._code.read], self._state[self._code.written]) % len(self._stamps)
        waits = np.maximum(np.frombuffer(self._stamps[slots].tobytes(), np.int64) - now, 0)
        return waits.tobytes(), self._words[slots].tobytes() if words and not self._is_port else b""

    def _publish(self) -> None:
        state, code = self._state, self._code
        leading = int(code.plan.writer is None)
        state[code.mask], state[code.stamps] = len(self._stamps) - 1, self._stamps.ctypes.data
        state[code.words] = self._words.ctypes.data + leading * self._size
        state[code.port_words] = len(self._words) - leading
