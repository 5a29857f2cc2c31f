"""The protocol between an RTL engine and its simulator. harness.cpp and cocotb_server.py both serve it.

The simulator inherits a socket, resets the design and waits. Its clock ticks only while it serves a request, and it
exits when the socket closes. No request takes long, so it notices soon when the engine has gone.
"""

import enum
import socket
import struct

SOCKET_VARIABLE = "STALLSCOPE_SOCKET"
HALF_PERIOD_VARIABLE = "STALLSCOPE_HALF_PERIOD_PS"
PORTS_VARIABLE = "STALLSCOPE_PORTS"
"""The stream ports, separated by spaces, each as `PREFIX,SIGNAL,...`. Requests name a port by its position among them,
and its data is in the form of `transfers`."""

REQUEST = struct.Struct("<IIIQ")
"""Operation, target, operand, and the size of the data that follows."""

REPLY = struct.Struct("<QQ")
"""Result, and the size of the data that follows."""

WAIT_SECONDS = 0.05


class Operation(enum.IntEnum):
    WRITE = 0
    """Writes the data as words from the address `target` on. The result is the number that were refused."""
    READ = 1
    """Returns `operand` words from the address `target` on. The result is the number that were refused."""
    WAIT = 2
    """Runs the clock until the word at `target` has no bit of `operand` set, or WAIT_SECONDS have passed. The result
    is that word."""
    OFFER = 3
    """The input port `target` offers the data from now on."""
    COUNT = 4
    """The result is the number of transfers through the port `target` so far."""
    COLLECT = 5
    """Returns what has left through the output port `target` since the last such request."""


def receive(connection: socket.socket, size: int) -> bytes:
    """Exactly `size` bytes. Raises EOFError if the other end has gone."""
    data = bytearray()
    while len(data) < size:
        piece = connection.recv(min(size - len(data), 1 << 20))
        if not piece:
            raise EOFError
        data += piece
    return bytes(data)
