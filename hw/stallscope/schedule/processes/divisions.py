"""The places at which a body may be cut."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from stallscope.design.compiler import Compiler
from stallscope.design.processes import Process, Receive
from stallscope.design.statements import Atomic, Load, Loop, LoopKind, Statement, definitions_of, loops_in, walk
from stallscope.design.values import Value

from .handing import behind, defined_in, is_slow


@dataclass(frozen=True)
class Part:
    """One of the loops around a cut, with its own statements on either side. The body itself has no `loop`."""

    loop: Loop | None
    before: tuple[Statement, ...]
    after: tuple[Statement, ...]


@dataclass(frozen=True)
class Division:
    """A *level* is a position in `parts`, so the body's is 0, and that of the loop which is cut is `deepest`."""

    parts: tuple[Part, ...]
    turns: Loop | None = None
    """A loop between the two sides, which is to become a process of its own."""

    @property
    def deepest(self) -> int:
        return len(self.parts) - 1

    def loop_at(self, level: int) -> Loop:
        loop = self.parts[level].loop
        assert loop is not None
        return loop

    def body_at(self, level: int) -> Process:
        """The statements of a level, joined up again."""
        if level == self.deepest:
            inner = (self.turns,) if self.turns else ()
        else:
            inner = (replace(self.loop_at(level + 1), body=self.body_at(level + 1)),)
        return (*self.parts[level].before, *inner, *self.parts[level].after)


def has_threads(loop: Loop) -> bool:
    """Its trips are work-items or work-groups, which no rule of the language puts in order."""
    return loop.kind in (LoopKind.WORK_ITEMS, LoopKind.TURNS)


def divisions(body: Process, compiler: Compiler) -> Iterator[Division]:
    """Outer loops come first, so that what a whole pass over the work-items hands on is handed on once."""
    pending: list[tuple[tuple[Part, ...], Loop | None, Process]] = [((), None, body)]
    for outer, loop, statements in pending:
        if loop and loop.most_in_flight != 1:
            yield from _within(outer, loop, compiler)
        for position, inner in enumerate(statements):
            if isinstance(inner, Loop):
                pending.append(
                    ((*outer, Part(loop, statements[:position], statements[position + 1 :])), inner, inner.body)
                )


def _within(outer: tuple[Part, ...], loop: Loop, compiler: Compiler) -> Iterator[Division]:
    """The middle comes first, which keeps the time to cut many loops apart near to linear."""
    body = loop.body
    inner = {position: each for position, each in enumerate(body) if isinstance(each, Loop)}
    positions = list(inner)
    from_middle = [positions[at] for at in sorted(range(len(inner)), key=lambda at: abs(2 * at + 1 - len(inner)))]

    def at(start: int, end: int) -> Division:
        return Division((*outer, Part(loop, body[:start], body[end:])), inner[start] if end > start else None)

    if has_threads(loop):
        yield from (at(position, position + 1) for position in from_middle if _may_take_turns(inner[position]))
    if loop.again.equals(0):
        return
    yield from (at(position, position + 1) for position in from_middle if _interleaves(inner[position]))
    for position in (each + 1 for each in from_middle if each != positions[-1]):
        while isinstance(body[position], Receive):
            position += 1
        yield at(position, position)
    yield from (at(position, position) for position in from_middle if _waits_to_start(loop, position, compiler))


def _control_of(loop: Loop) -> list[Value]:
    """What decides the trips of the loop, and of those inside it."""
    loops = loops_in((loop,))
    found = behind((value for each in loops for value in (each.enter, each.again)), loops)
    return sorted(found, key=lambda value: value.serial)


def _may_take_turns(loop: Loop) -> bool:
    """Work-items leave such a loop in order, so one that spins on a lock would keep the lock's holder from going on."""
    if loop.kind is not LoopKind.WRITTEN or loop.again.is_constant:
        return False
    polled = (
        each for each in walk(loop.body) if isinstance(each, Atomic) or (isinstance(each, Load) and each.is_volatile)
    )
    return set(_control_of(loop)).isdisjoint(each.data for each in polled)


def _interleaves(loop: Loop) -> bool:
    """A loop on the same line as an interleaved one has its mark too."""
    return loop.interleaving is not None and not loops_in(loop.body)


def _waits_to_start(outer: Loop, position: int, compiler: Compiler) -> bool:
    """The trips of the inner loop at that position hang on what the outer one takes cycles to find."""
    inner, before = outer.body[position], outer.body[:position]
    assert isinstance(inner, Loop)
    control, inside = _control_of(inner), defined_in((inner,))
    own = {value for each in before for value in definitions_of(each)} | {carry.current for carry in outer.carries}
    for value in control:
        for found in (inside, own):
            if not found.isdisjoint(value.operands):
                found.add(value)
    loaded = {each.data for each in before if isinstance(each, Load | Atomic)}
    return any(
        value in loaded or (value in own and value not in inside and is_slow(value, compiler)) for value in control
    )
