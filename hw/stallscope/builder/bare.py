"""The design of an OpenCL C file that comes with no design file: its buffers, and its launches in cycle 0."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from stallscope.design.errors import Source
from stallscope.design.network import Start
from stallscope.design.resources import Channel, Words
from stallscope.design.types import Type

from .boards import board_named
from .design import CLOCK_MHZ, Design

if TYPE_CHECKING:
    from stallscope.opencl import OpenclFile


class BareDesign(Design):
    """No line of Python declares its parts, so they are placed in the OpenCL file."""

    def __init__(self, file: "OpenclFile", top: Source, clock_mhz: float | None, board: str | None) -> None:
        if board is not None:
            board_named(board)  # Checked first, so that a wrong --board is not blamed on a line of Python.
        super().__init__(clock_mhz or CLOCK_MHZ, board)
        self._where = top
        self._parts.add_file(file)

    def add_buffer(self, name: str, element: Type, contents: int | Words, where: Source) -> str:
        """`contents` are the words, or a count of zeros. Gives the name, with `_` added if a channel has it."""
        while self._parts.has_resource(name):
            name += "_"
        count, words = (contents, None) if isinstance(contents, int) else (len(contents), contents)
        self._parts.add_buffer(name, element, count, words, None, where)
        return name

    def feed(self, port: Channel, words: Words) -> None:
        self._parts.io.feed(port, words)

    def start(self, starts: Iterable[Start]) -> None:
        self._starts = tuple(starts)
