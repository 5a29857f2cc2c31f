"""Moves a load out of a loop in which it would always give the same, as a vendor's compiler does."""

from collections.abc import Hashable
from dataclasses import replace

from stallscope.design.expressions import Expressions
from stallscope.design.resources import alias_class
from stallscope.design.statements import Fenced, Loop, Read, Statement, definitions_of, orders, walk
from stallscope.design.values import Value, reachable

from .rewriting import Statements, needs_of
from .storage import Barrier, Fetch, Put


def hoist(values: Expressions, body: Statements) -> Statements:
    written: list[Statement] = []
    for statement in body:
        written += _out_of(values, statement) if isinstance(statement, Loop) else [statement]
    return tuple(written)


def _group(access: Fetch | Put) -> Hashable:
    pointer = access.address.storage.pointer
    return pointer and alias_class(pointer)


def _out_of(values: Expressions, loop: Loop) -> list[Statement]:
    body = hoist(values, loop.body)
    inside = list(walk(body))
    stored = {_group(each) for each in inside if isinstance(each, Put)} | {None}
    may_move = not any(isinstance(each, Barrier) or orders(each, Fenced.GLOBAL) for each in inside)
    changing = {carry.current for carry in loop.carries}
    settled: set[Value] = set()
    before: list[Statement] = []
    kept: list[Statement] = []
    for statement in body:
        if may_move and isinstance(statement, Fetch) and not statement.is_volatile and _group(statement) not in stored:
            needed = reachable(needs_of(statement), settled.__contains__)
            if changing.isdisjoint(needed):
                settled.update(needed)
                before.append(replace(statement, predicate=values.all_of(loop.enter, statement.predicate)))
                continue
        kept.append(statement)
        changing.update(definitions_of(statement))
        # What comes through a channel may say that a buffer is ready.
        may_move = may_move and not any(isinstance(each, Read) for each in walk((statement,)))
    return [*before, replace(loop, body=tuple(kept))]
