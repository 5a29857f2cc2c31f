"""The host's end of a board's UART."""

import os
import sys
import time
from binascii import crc_hqx
from collections.abc import Iterator
from contextlib import suppress
from errno import EACCES, EAGAIN, EBUSY, ENOENT

from stallscope.design.errors import StallscopeError
from stallscope.gateware.board.protocol import ACCEPTED, BAUD, MOST_WORDS, OPERAND_BITS, REFUSED, Command
from stallscope.gateware.register_map import WORD_BITS, WORD_BYTES
from stallscope_sim.rtl.wire import Operation

ANSWER_SECONDS = 3.0
"""The longest exchange takes a tenth of a second."""

_POLL_SECONDS = 0.01
# Longer than the longest answer, which a program that was killed may have left under way.
_SETTLING_SECONDS = 0.1
_GREETINGS = 3
_MOST_UNCHECKED_BYTES = 512
_TRAILER_BYTES = 3

_REMEDIES = {
    ENOENT: "plug the board in, and find its port with `python -m serial.tools.list_ports`",
    EACCES: "join the group that owns it, usually dialout",
    **dict.fromkeys((EAGAIN, EBUSY), "close the program that is using it"),
}


class _Silence(StallscopeError):
    """No answer came."""


class _Noise(StallscopeError):
    """The answer was malformed."""


class SerialLine:
    """A `Transport` for the register bus. Each exchange has a CRC, so a damaged byte is an error and never data."""

    def __init__(self, port: str) -> None:
        try:
            import serial
        except ImportError:
            raise StallscopeError(
                f"pyserial is missing; add it with `{sys.executable} -m pip install 'stallscope[board]'`"
            ) from None
        self.port = port
        try:
            self._serial = serial.Serial(
                port, BAUD, timeout=ANSWER_SECONDS, write_timeout=ANSWER_SECONDS, exclusive=True
            )
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None)
            reason = (
                "it is in use" if number == EAGAIN else os.strerror(number) if number else "it is not a serial port"
            )
            remedy = _REMEDIES.get(number or 0, "name the board's port, such as /dev/ttyUSB1")
            raise StallscopeError(f"cannot open {port} ({reason}); {remedy}") from None
        try:
            self._greet()
        except BaseException:
            self.close()
            raise

    def request(self, operation: Operation, target: int, operand: int = 0, data: bytes = b"") -> tuple[int, bytes]:
        seek = _operand(target // WORD_BYTES) + bytes([Command.SEEK])
        if operation is Operation.WRITE:
            return sum(self._exchange(commands, 0)[0] for commands in _writes(seek, data)), b""
        if operation is Operation.WAIT:
            word = int.from_bytes(self._exchange(seek, 1)[1], "little")
            if word & operand:
                time.sleep(_POLL_SECONDS)
            return word, b""
        answers = [
            self._exchange(b"" if done else seek, min(operand - done, MOST_WORDS))
            for done in range(0, operand, MOST_WORDS)
        ]
        return sum(refused for refused, _ in answers), b"".join(words for _, words in answers)

    def reset_design(self) -> None:
        self._exchange(bytes([Command.RESET]), 0)

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()

    def _greet(self) -> None:
        """Makes empty exchanges until one is sound. The first one's CRC also covers what the board received before."""
        silences = 0
        for _ in range(_GREETINGS):
            try:
                self._exchange(b"", 0)
                return
            except _Silence:
                # The board ignores a command while it still answers an earlier one.
                if (silences := silences + 1) > 1:
                    raise StallscopeError(
                        f"nothing answers on {self.port}; load the bitstream from `stallscope synth`, and check that "
                        "this is the board's UART: its programmer often has a port too"
                    ) from None
            except _Noise:
                time.sleep(_SETTLING_SECONDS)
            with suppress(OSError):
                self._serial.read(self._serial.in_waiting)
        raise StallscopeError(
            f"what answers on {self.port} is not a Stallscope bitstream; load one from `stallscope synth`, "
            "or name another port"
        )

    def _exchange(self, commands: bytes, words: int) -> tuple[bool, bytes]:
        """Sends the commands and a READ. Returns whether any access was refused, and the words."""
        commands += bytes([Command.READ + words])
        size = words * WORD_BYTES + _TRAILER_BYTES
        try:
            self._serial.write(commands)
            answer = self._serial.read(size)
        except OSError:
            raise _Silence(f"the connection to {self.port} was lost; plug the board in again") from None
        if not answer:
            raise _Silence(f"the board on {self.port} stopped answering; check its cable and power, and try again")
        if len(answer) < size or answer[-_TRAILER_BYTES] not in (ACCEPTED, REFUSED) or crc_hqx(commands + answer, 0):
            raise _Noise(f"bytes were damaged on their way through {self.port}; check the cable, and try again")
        return answer[-_TRAILER_BYTES] == REFUSED, answer[:-_TRAILER_BYTES]


def _operand(word: int) -> bytes:
    shifts = range(0, WORD_BITS, OPERAND_BITS)
    return bytes((word >> shift) % (1 << OPERAND_BITS) for shift in reversed(shifts))


def _writes(seek: bytes, data: bytes) -> Iterator[bytes]:
    """The commands, in runs that each get a check. A word that repeats the last, as zeros do, takes one byte."""
    commands, held = bytearray(seek), None
    for start in range(0, len(data), WORD_BYTES):
        if (word := int.from_bytes(data[start : start + WORD_BYTES], "little")) != held:
            commands += _operand(word)
        commands.append(Command.WRITE)
        held = word
        if len(commands) >= _MOST_UNCHECKED_BYTES:
            yield bytes(commands)
            commands, held = bytearray(), None
    if commands:
        yield bytes(commands)
