"""Keeps the trips of an outer loop apart where the compiler does, although a flattened nest could overlap them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from stallscope.design.compiler import Compiler
from stallscope.design.editing import edited_body
from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.processes import Process
from stallscope.design.resources import Array, alias_class
from stallscope.design.statements import Load, Loop, LoopKind, Statement, loops_in
from stallscope.design.types import Int
from stallscope.design.values import Value, reachable
from stallscope.schedule.analysis.indices import Indices

from .claims import claim
from .divisions import has_threads
from .handing import behind, defined_in, given_to
from .hazards import across_trips
from .meetings import meetings


def with_reported_overlap(make: Expressions, body: Process, compiler: Compiler) -> Process:
    """Gives a task's loops the serial regions of a vendor's report, and keeps them from being pipelined if it does."""
    loops = loops_in(body)
    if any(map(has_threads, loops)) or not any(loop.reported for loop in loops):
        return body

    def as_reported(loop: Statement) -> Statement:
        if not isinstance(loop, Loop) or (figures := loop.reported) is None:
            return loop
        # An innermost loop's own interval keeps its trips apart.
        if figures.most_in_flight == 1 and (loops_in(loop.body) or not figures.interval):
            return replace(loop, most_in_flight=1)
        statements = loop.body
        for region in figures.serial_regions:
            inner = [at for at, each in enumerate(statements) if any(own.where in region for own in loops_in((each,)))]
            if inner:
                reason = f"the report gives the loop at line {loop.where.line} a serial region"
                statements = _serial(make, statements, inner, reason, loop.where, compiler)
        return replace(loop, body=statements)

    return edited_body(body, as_reported)


def with_varying_runs_apart(body: Process) -> Process:
    """A task's loop is not pipelined if a loop inside it may make more trips in one of its trips than in the next."""
    if any(map(has_threads, loops_in(body))):
        return body
    indices = Indices(body)

    def deciding(loop: Loop) -> set[Value]:
        if (counter := loop.counter) and counter.stop:
            return set(reachable(indices.sum(counter.stop).plus(indices.sum(counter.carry.initial), -1).terms))
        return behind([loop.again], [loop]) - {carry.current for carry in loop.carries}

    def unpipelined(outer: Loop, statements: Process) -> Loop:
        changing = defined_in((outer,))
        varies = not outer.reported and any(not changing.isdisjoint(deciding(inner)) for inner in loops_in(outer.body))
        return replace(outer, body=statements, most_in_flight=1 if varies else outer.most_in_flight)

    return _with_outer_loops_edited(body, unpipelined)


def with_serial_regions(make: Expressions, body: Process, compiler: Compiler) -> Process:
    """Where a dependence of a loop goes through the loop inside it, only one run of that is in flight at a time.

    Sibling loops that share a process need no region, as each drains before the next starts.
    """

    def with_region(outer: Loop, statements: Process) -> Loop:
        (position, inner), *siblings = ((at, each) for at, each in enumerate(outer.body) if isinstance(each, Loop))
        is_flattened = not siblings and inner.kind is LoopKind.WRITTEN and not inner.again.equals(0)
        if (
            outer.reported
            or not is_flattened
            or not (name := next(_carried_through(body, outer, inner, compiler), None))
        ):
            return replace(outer, body=statements)
        reason = f"the loop at line {inner.where.line} is a serial region, as '{name}' goes from each run to the next"
        return replace(outer, body=_serial(make, statements, [position], reason, outer.where, compiler))

    return _with_outer_loops_edited(body, with_region)


def _serial(
    make: Expressions, body: Process, loops: list[int], reason: str, where: Source, compiler: Compiler
) -> Process:
    """Only one trip at a time is between the first and the last of the loops at these positions."""
    start, end = loops[0], loops[-1] + 1
    first, last = body[start], body[end - 1]
    assert isinstance(first, Loop) and isinstance(last, Loop)
    taken, release = claim(make, 1, reason, where)
    loaded = (each.data for each in body[:start] if isinstance(each, Load) and not isinstance(each.memory, Array))
    taken = replace(taken, values=(*given_to(first, compiler), *loaded))
    release = replace(release, values=tuple(carry.result for carry in last.carries))
    return (*body[:start], taken, *body[start:end], release, *body[end:])


def _with_outer_loops_edited(body: Process, edit: Callable[[Loop, Process], Loop], coalesced: int = 1) -> Process:
    """`edit` sees each pipelined loop that has another inside and is not one with it, and that loop's edited body."""

    def edited(loop: Statement) -> Statement:
        if not isinstance(loop, Loop) or not any(isinstance(each, Loop) for each in loop.body):
            return loop
        levels = max(coalesced, loop.coalesced)
        statements = _with_outer_loops_edited(loop.body, edit, levels - 1)
        is_apart = loop.kind is not LoopKind.WRITTEN or loop.again.equals(0) or loop.most_in_flight == 1
        return replace(loop, body=statements) if is_apart or levels > 1 else edit(loop, statements)

    return tuple(map(edited, body))


def _carried_through(body: Process, outer: Loop, inner: Loop, compiler: Compiler) -> Iterator[str]:
    """The variables and memories that a run of the inner loop changes, and its next run needs."""
    loops, indices = loops_in((inner,)), Indices(body)
    # The compiler works out how far a counter gets in a run that has a known number of trips.
    counts = {
        carry.result
        for loop in loops
        for carry in loop.carries
        if loop.counter and loop.counter.stop and isinstance(carry.current.type, Int)
        if (advance := indices.advance(carry)) and not advance.conditions
    }
    results = {carry.result for carry in inner.carries} - counts
    for carry in outer.carries:
        if carry.current in behind(results.intersection(reachable([carry.next])), loops):
            yield carry.name
    touched = across_trips(outer)
    both = set(map(alias_class, touched.loads)) & set(map(alias_class, touched.stores))
    if memories := {each for each in touched.memories if alias_class(each) in both} - outer.independent:
        for store, younger, overlap in meetings(body, outer, memories, compiler):
            is_inside = any(each.segment.level.loop is not outer for each in (store, younger))
            within = overlap.apart_within
            if is_inside and isinstance(younger.statement, Load) and not (within and overlap.apart_if):
                yield store.statement.memory.name
