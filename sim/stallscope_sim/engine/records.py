"""What has left through a run's output ports."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from stallscope.design.errors import StallscopeError
from stallscope.design.padding import is_padding
from stallscope.design.resources import Channel, Words
from stallscope.design.types import Struct, byte_size, member_offset

MOST_BYTES = 1 << 30
"""Of all ports together."""


class PortRecords:
    def __init__(self) -> None:
        self.are_wanted = True
        """Clear this before a run whose data nobody will see, and its ports take no memory."""
        self._records: defaultdict[Channel, bytearray] = defaultdict(bytearray)
        self._bytes = 0

    def add(self, port: Channel, words: bytes) -> None:
        if not self.are_wanted:
            return
        with self.blamed_for_memory():
            self._records[port] += _without_padding(port, words)
        self._bytes += len(words)
        if self._bytes > MOST_BYTES:
            raise self._overflow(f"a run records at most {MOST_BYTES:,} bytes from its output ports")

    def of(self, port: Channel, first: int = 0) -> Words:
        with self.blamed_for_memory():
            return np.frombuffer(self._records[port], np.uint8).reshape(-1, byte_size(port.type))[first:].copy()

    @contextmanager
    def blamed_for_memory(self) -> Iterator[None]:
        """For work on the ports' data."""
        try:
            yield
        except MemoryError:
            if not self._records:
                raise
            raise self._overflow("the output ports' data does not fit in this machine's memory") from None

    def _overflow(self, problem: str) -> StallscopeError:
        port = max(self._records, key=lambda each: len(self._records[each]))
        count = len(self._records[port]) // byte_size(port.type)
        self._records.clear()
        return StallscopeError(
            f"{problem}, and {port.name!r} has sent {count:,} words; shorten the run, as with --max-cycles, "
            "or record nothing: leave out --save, or in Python pass timing_only=True",
            port.where,
        )


def _without_padding(port: Channel, words: bytes) -> bytes:
    """Among sidebands a C struct's padding has no wires, so every engine records it as zeros."""
    if not (port.link and port.link.sideband and isinstance(port.type, Struct)):
        return words
    fields = enumerate(port.type.fields)
    kept = sum(
        (1 << each.bits) - 1 << member_offset(port.type, at) for at, (name, each) in fields if not is_padding(name)
    )
    mask = np.frombuffer(kept.to_bytes(byte_size(port.type), "little"), np.uint8)
    return (np.frombuffer(words, np.uint8).reshape(-1, len(mask)) & mask).tobytes()
