"""The connection of one thread of the host program. `icd.c` has the other end."""

import socket
import struct
from typing import NamedTuple

RESULT, SERVE_CALLBACKS, EXITING = range(1001, 1004)
_REQUEST, _REPLY = struct.Struct("15QQ96s"), struct.Struct("7Q")
_CREDENTIALS = struct.Struct("iII")
_WORD = 2**64 - 1


class Request(NamedTuple):
    function: int
    arguments: tuple[int, ...]
    spent_ns: int
    """The thread's processor time since its last call, if that is charged."""
    frames: bytes
    """Return addresses, the innermost first."""


class Helpers(NamedTuple):
    """Addresses in the program."""

    table: int
    mmap: int
    munmap: int
    start_callback_thread: int


class Connection:
    def __init__(self, accepted: socket.socket) -> None:
        self.socket = accepted
        credentials = accepted.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        self.process: int = _CREDENTIALS.unpack(credentials)[0]

    def receive(self) -> Request | None:
        """None once the thread has ended."""
        try:
            fields = _REQUEST.unpack(self.socket.recv(_REQUEST.size))
        except (OSError, struct.error):
            return None
        return Request(fields[0], fields[1:15], fields[15], fields[16])

    def answer(self, value: int) -> None:
        self._reply(_REPLY.pack(0, value & _WORD, 0, 0, 0, 0, 0))

    def send(self, function: int, *arguments: int) -> None:
        """Has the thread call a function."""
        self._reply(_REPLY.pack(function, *arguments, *(0,) * (6 - len(arguments))))

    def _reply(self, message: bytes) -> None:
        try:
            self.socket.send(message)
        except OSError:
            return  # The thread has died, which the next `receive` tells.
