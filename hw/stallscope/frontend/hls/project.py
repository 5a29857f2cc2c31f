"""What a Vitis HLS project says, whichever kind of file it came from."""

from dataclasses import dataclass, field
from pathlib import Path

from stallscope.design.errors import Notice, Source

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c")


@dataclass(frozen=True)
class SourceFile:
    path: Path
    flags: tuple[str, ...] = ()
    """Its own -D, -U, -I and -std."""

    @property
    def where(self) -> Source:
        return Source(str(self.path), 1)


@dataclass(frozen=True)
class Directive:
    """A pragma that is given outside the source. It outranks those in it."""

    function: str
    label: str | None
    text: str
    """As it would follow `#pragma HLS`."""
    where: Source


@dataclass
class Project:
    where: Source
    folder: Path
    """Where its test bench runs."""
    top: str | None = None
    sources: list[SourceFile] = field(default_factory=list)
    testbench: list[SourceFile] = field(default_factory=list)
    testbench_arguments: list[str] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    clock_mhz: float | None = None
    pointers_are_axi: bool = False
    """As in the Vitis kernel flow, every array and pointer of the top function is an `m_axi` port."""
    exported_memory: str | None = None
    """In an export, `ram` or `axi` as the user asked, and else empty. None outside an export."""
    fp_relaxed: bool = False
    flushes: bool = False
    """The default style of a pipeline is `flp` or `frp`."""
    most_trips_inside_pipeline: int | None = None
    arrays_are_fifos: bool = False
    """Those between processes, unless a pragma says otherwise."""
    fifo_depth: int = 2
    """Of such an array."""
    all_depths: int | None = None
    """Of every FIFO, whatever its pragma says."""
    notices: list[Notice] = field(default_factory=list)
