"""Bounds the trips in flight: each claims an entry of an internal channel, and gives it back when it is done."""

from collections.abc import Collection
from dataclasses import replace

from stallscope.design.compiler import Compiler
from stallscope.design.editing import edited_body
from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.processes import InternalChannel, Process, Receive, Reserve, Role
from stallscope.design.resources import Array
from stallscope.design.statements import Load, Loop, LoopKind, Statement, Store, loops_in, walk
from stallscope.design.types import byte_size

from .divisions import has_threads


def with_trips_bounded(make: Expressions, body: Process) -> Process:
    """Keeps each loop's `most_in_flight`."""

    def bounded(loop: Statement) -> Statement:
        if not isinstance(loop, Loop) or loop.most_in_flight is None:
            return loop
        results = (loop.again, *(carry.next for carry in loop.carries))
        most, line = loop.most_in_flight, loop.where.line
        reason = f"at most {most} trips of the loop at line {line} may be in flight"
        if has_threads(loop):
            reason = f"at most {most} work-groups may be in flight, for the sake of the barriers"
        elif most == 1:
            reason = f"the loop at line {line} is not pipelined"
        taken, release = claim(make, most, reason, loop.where)
        return replace(loop, body=(taken, *loop.body, replace(release, values=results)))

    is_bounded = any(loop.most_in_flight for loop in loops_in(body))
    return edited_body(body, bounded) if is_bounded else body


def with_copies(make: Expressions, loop: Loop, arrays: Collection[Array], compiler: Compiler) -> Loop:
    """Each trip has its own copy of the arrays, from the first statement that touches one to the last."""
    copies, name = _copies(loop, arrays, compiler), min(array.name for array in arrays)
    taken, release = claim(make, copies, f"'{name}' has only {copies} copies for the trips in flight", loop.where)

    def is_copied(each: Statement) -> bool:
        return isinstance(each, Load | Store) and each.memory in arrays

    def in_copy(each: Statement) -> Statement:
        return replace(each, copy=taken.data) if isinstance(each, Load | Store) and is_copied(each) else each

    users = [position for position, each in enumerate(loop.body) if any(map(is_copied, walk((each,))))]
    start, end = users[0], users[-1] + 1
    held = edited_body(loop.body[start:end], in_copy)
    return replace(loop, body=(*loop.body[:start], taken, *held, release, *loop.body[end:]))


def _copies(loop: Loop, arrays: Collection[Array], compiler: Compiler) -> int:
    if stated := [array.copies for array in arrays if array.copies]:
        return min(stated)
    is_over_groups = any(each.kind is LoopKind.WORK_ITEMS for each in loops_in(loop.body))
    if not has_threads(loop) or (is_over_groups and not loop.most_in_flight):
        return loop.most_in_flight or compiler.private_copies
    size = sum(array.count * byte_size(array.type) for array in arrays)
    fitting = max(compiler.most_copied_bytes // size, compiler.private_copies)
    return min(loop.most_in_flight or compiler.thread_capacity, fitting)


def claim(make: Expressions, most: int, reason: str, where: Source) -> tuple[Reserve, Receive]:
    """At most so many trips can be between the two at a time."""
    channel = InternalChannel(Role.CLAIMS, (), most, reason)
    return (
        Reserve(predicate=make.true, where=where, channel=channel, data=make.defined(channel.ticket)),
        Receive(predicate=make.true, where=where, channels=(channel,)),
    )
