"""Bytes and registers of the top level, over a simulator's AXI4-Lite port or a board's UART."""

import time
from collections.abc import Iterator, Sequence
from typing import Protocol

from stallscope.gateware.register_map import WORD_BYTES, Register
from stallscope_sim.rtl.wire import WAIT_SECONDS, Operation

_FIRST_BURST_BYTES = 1024


class Transport(Protocol):
    """A simulator process or a serial line."""

    def request(self, operation: Operation, target: int, operand: int = 0, data: bytes = b"") -> tuple[int, bytes]:
        """Carries out a WRITE, a READ or a WAIT, and returns its result and data."""


class Bus:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def read(self, address: int, size: int) -> bytes:
        skipped = address % WORD_BYTES
        pieces = []
        for start, end in _bursts(address - skipped, _round_up(address + size)):
            refused, data = self._transport.request(Operation.READ, start, (end - start) // WORD_BYTES)
            _check(refused, "read", start)
            pieces.append(data)
        return b"".join(pieces)[skipped : skipped + size]

    def write(self, address: int, data: bytes) -> None:
        """The rest of a word that is written in part is read first, so the design must be paused."""
        first, after = address - address % WORD_BYTES, address + len(data)
        before = self.read(first, address - first)
        data = before + data + self.read(after, _round_up(after) - after)
        for start, end in _bursts(first, first + len(data)):
            refused, _ = self._transport.request(Operation.WRITE, start, data=data[start - first : end - first])
            _check(refused, "write", start)

    def read_registers(self, registers: Sequence[Register]) -> dict[Register, int]:
        """Reads all from the lowest of them to the highest, so they should lie close together."""
        first = min((register.address for register in registers), default=0)
        data = self.read(first, max((register.end for register in registers), default=0) - first)
        return {r: int.from_bytes(data[r.address - first : r.end - first], "little") for r in registers}

    def read_register(self, register: Register) -> int:
        return self.read_registers([register])[register]

    def write_register(self, register: Register, value: int) -> None:
        self.write(register.address, (value % (1 << register.bits)).to_bytes(register.words * WORD_BYTES, "little"))

    def wait_until_clear(self, register: Register, mask: int) -> bool:
        """Waits for at most WAIT_SECONDS, and returns whether the bits of `mask` have cleared."""
        word, _ = self._transport.request(Operation.WAIT, register.address, mask)
        return not word & mask


def _bursts(start: int, end: int) -> Iterator[tuple[int, int]]:
    """Splits a range into requests that each take little time, so that Ctrl-C is noticed soon.

    Simulators differ a thousandfold in speed, so the size doubles for as long as a request takes under WAIT_SECONDS.
    """
    size = _FIRST_BURST_BYTES
    while start < end:
        began = time.monotonic()
        yield start, min(start + size, end)
        start += size
        if time.monotonic() - began < WAIT_SECONDS:
            size *= 2


def _round_up(address: int) -> int:
    return address + -address % WORD_BYTES


def _check(refused: int, access: str, address: int) -> None:
    if refused:
        raise RuntimeError(f"the design refused {refused} words of a {access} at address {address:#x}")
