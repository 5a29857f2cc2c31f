"""The design of an OpenCL C file that comes with no design file: its buffers, and its launches in cycle 0."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stallscope.design.errors import Source
from stallscope.design.network import Kernel, Start
from stallscope.design.resources import Banks, Words
from stallscope.design.types import Type

from .boards import board_named
from .design import CLOCK_MHZ, Design
from .io_channels import IoChannels


class BareDesign(Design):
    """No line of Python declares its parts, so they are placed in the OpenCL file."""

    def __init__(self, path: Path, clock_mhz: float | None, board: str | None) -> None:
        if board is not None:
            board_named(board)  # Checked first, so that a wrong --board is not blamed on a line of Python.
        super().__init__(clock_mhz or CLOCK_MHZ, board)
        self._where = Source(str(path), 1)

    def read(self, defines: Mapping[str, object], include: Sequence[str], functions: object) -> tuple[Kernel, ...]:
        kernels = self._add_file(self._where.file, defines, include, functions, where=None)
        self._check_report_is_used()
        return kernels

    @property
    def io(self) -> IoChannels:
        return self._parts.io

    def add_buffer(self, name: str, element: Type, contents: int | Words, bank: int | str | None, where: Source) -> str:
        """`contents` are the words, or a count of zeros. Gives the name, with `_` added if a channel has it."""
        while self._parts.has_resource(name):
            name += "_"
        count, words = (contents, None) if isinstance(contents, int) else (len(contents), contents)
        self._parts.add_buffer(name, element, count, words, bank, where)
        return name

    @property
    def banks(self) -> Banks:
        return self._parts.banks

    def use_host_program(self, stand_in: Callable[[Any], object]) -> None:
        self._hosts, self._has_host_program = [stand_in], True

    def start(self, starts: Iterable[Start]) -> None:
        self._starts = tuple(starts)
