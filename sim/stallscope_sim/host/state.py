"""The driver's records of events, commands, queues and the lanes that commands run on. Times are in ticks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from stallscope.design.errors import Source
from stallscope.design.resources import Buffer, Words
from stallscope_sim.engine.result import Thing

from .launch import Launch

if TYPE_CHECKING:
    from .threads import Thread

TO_DEVICE = ("write", "unmap")


@dataclass(eq=False, slots=True, kw_only=True)
class Signal:
    """Something that happens once. As it stands it is a user event."""

    thing: Thing
    where: Source
    end: int | None = None
    waiters: "list[Command | Thread] | None" = None


@dataclass(eq=False, slots=True)
class Transfer:
    """Only a pending command and the host's event refer to this, so data that the host drops is freed."""

    buffer: Buffer
    offset: int
    count: int
    words: Words | None = None
    """What goes to the device."""
    data: NDArray[Any] | None = None
    """What came from it."""
    mapping: "Command | None" = None
    """The map that opened this region. Its unmap shares the record."""
    unmapped: bool = False


@dataclass(eq=False, slots=True, kw_only=True)
class Command(Signal):
    kind: str
    name: str
    queue: "QueueState"
    thread: "Thread | None"
    work: Launch | Transfer | None
    lane: "Lane | None" = None
    number: int = 0
    queued: int = 0
    ready: int | None = None
    """When the queue and the wait list let it go."""
    start: int | None = None

    pending: int = 0
    """How many of `needs` and `follows` have not happened, plus one until it is flushed."""
    needs: tuple[Signal, ...] = ()
    follows: "tuple[Command, ...]" = ()
    """The commands that its queue puts before it."""

    released_by: Signal | None = None
    waited_for: Thing | None = None
    """The event, queue or flush that last kept it from being ready."""
    held_by: Thing | None = None
    """The DMA engine or kernel that kept it from starting once it was ready."""


@dataclass(eq=False, slots=True)
class QueueState:
    thing: Thing
    out_of_order: bool
    history: int = 0
    """How many commands it has ever held."""
    released: Source | None = None
    barrier: Command | None = None
    frontier: dict[Command, None] = field(default_factory=dict)
    """Unfinished commands. Once these have ended, so has everything queued so far."""
    unflushed: list[Command] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Lane:
    """A DMA engine or a kernel: it runs one command at a time."""

    thing: Thing
    current: Command | None = None
    ready: list[tuple[int, int, Command]] = field(default_factory=list)
    """A heap, by the time at which each became ready and then by the order of enqueueing."""
    blocker: Thing | None = None
    started: list[Command] = field(default_factory=list)
