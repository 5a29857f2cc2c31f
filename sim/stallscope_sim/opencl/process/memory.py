"""Reads and writes the host program's memory, as a parent process may."""

import ctypes
import errno
import mmap
import os
import struct
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Words
from stallscope_sim.host.allocation import chunks

_MOST_SUMMED = 1 << 32
_SPANS = struct.Struct("4Q")
"""Two of C's `iovec`."""
_libc = ctypes.CDLL(None, use_errno=True)


class BadAddress(StallscopeError):
    pass


class Memory:
    """Once the process has ended, it reads as zeros."""

    def __init__(self, process: int) -> None:
        self.process = process
        self._spans = ctypes.create_string_buffer(_SPANS.size)
        self._ours, self._theirs = ctypes.byref(self._spans), ctypes.byref(self._spans, _SPANS.size // 2)
        self._one, self._none = ctypes.c_ulong(1), ctypes.c_ulong(0)

    def read(self, address: int, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self._move(_libc.process_vm_readv, ctypes.addressof(data), address, size)
        return data.raw

    def numbers(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{count}Q", self.read(address, 8 * count))

    def text(self, address: int) -> bytes:
        """Up to a zero byte. The next page may not be there."""
        pieces: list[bytes] = []
        while not pieces or b"\0" not in pieces[-1]:
            pieces.append(self.read(address, mmap.PAGESIZE - address % mmap.PAGESIZE))
            address += len(pieces[-1])
        return b"".join(pieces).partition(b"\0")[0]

    def write(self, address: int, data: bytes) -> None:
        """Like OpenCL's functions, it leaves out an answer whose address is null."""
        if address:
            copy = ctypes.create_string_buffer(data, len(data))
            self._move(_libc.process_vm_writev, ctypes.addressof(copy), address, len(data))

    def read_words(self, address: int, size: int) -> Words:
        words = np.empty((size, 1), np.uint8)
        if not self._move(_libc.process_vm_readv, words.ctypes.data, address, size):
            words.fill(0)
        return words

    def write_words(self, address: int, words: Words) -> None:
        words = np.ascontiguousarray(words)
        self._move(_libc.process_vm_writev, words.ctypes.data, address, words.nbytes)

    def checksum(self) -> tuple[int, ...] | None:
        """Of all that the process can change. None if that is too much to read, or is changing its layout."""
        try:
            lines = [line.split() for line in Path(f"/proc/{self.process}/maps").read_bytes().splitlines()]
            spans = [[int(end, 16) for end in span.split(b"-")] for span, access, *_ in lines if access[:2] == b"rw"]
            if sum(end - start for start, end in spans) > _MOST_SUMMED:
                return None
            pieces = ((start + at, size) for start, end in spans for at, size in chunks(end - start))
            return tuple(zlib.crc32(self.read(*piece)) for piece in pieces)
        except (OSError, BadAddress):
            return None

    def _move(self, call: Callable[..., int], ours: int, theirs: int, size: int) -> bool:
        _SPANS.pack_into(self._spans, 0, ours, size, theirs, size)
        moved = call(self.process, self._ours, self._one, self._theirs, self._one, self._none)
        if moved == size:
            return True
        code = errno.EFAULT if moved >= 0 else ctypes.get_errno()
        if code in (errno.EFAULT, errno.EINVAL):
            raise BadAddress(
                f"this call was given {size:,} bytes at {theirs:#x}, which are not all the program's memory; check the "
                "pointer and the size, and keep the memory until the command has ended"
            )
        if code != errno.ESRCH:
            raise StallscopeError(
                f"cannot reach the host program's memory ({os.strerror(code)}); allow ptrace of child processes, and "
                "do not run the program as another user"
            )
        return False
