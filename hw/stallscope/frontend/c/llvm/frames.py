"""Which call of which function a line of inlined code belongs to."""

from dataclasses import dataclass

from stallscope.design.errors import Source


@dataclass(frozen=True, eq=False)
class Frame:
    """One call of a function, in code where it has been inlined."""

    function: str
    """Its node in the debug information."""
    name: str
    where: Source
    """Of its definition."""
    callers: tuple["Frame", ...]
    """Outermost first."""

    @property
    def chain(self) -> tuple["Frame", ...]:
        return (*self.callers, self)


class Inlined(Source):
    """A line that also knows its frame. It equals the plain line, so only a dialect that asks can tell."""

    __slots__ = ("frame",)
    frame: Frame

    def __init__(self, line: Source, frame: Frame) -> None:
        super().__init__(line.file, line.line)
        object.__setattr__(self, "frame", frame)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and (self.file, self.line) == (other.file, other.line)

    def __hash__(self) -> int:
        return hash((self.file, self.line))

    def __reduce__(self) -> tuple[type[Source], tuple[str, int]]:
        return Source, (self.file, self.line)


def chain_of(where: Source | None) -> tuple[Frame, ...]:
    return where.frame.chain if isinstance(where, Inlined) else ()


def frame_of(where: Source | None) -> Frame | None:
    return where.frame if isinstance(where, Inlined) else None
