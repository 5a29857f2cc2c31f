"""The passes that take a lowered body to the design's own statements, in their order."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from stallscope.design.compiler import Compiler
from stallscope.design.expressions import Expressions

from . import (
    cells,
    columns,
    dead_code,
    fills,
    fusion,
    hoisting,
    placing,
    ports,
    registers,
    regrouping,
    rings,
    subscripts,
)
from .rewriting import Statements
from .storage import Storage


@dataclass
class Draft:
    """A compute unit's body on its way through the passes."""

    body: Statements
    values: Expressions
    compiler: Compiler
    is_autorun: bool
    has_work_items: bool
    over_work_items: Callable[[Statements], Statements]
    """Wraps a body that has work-items in the loops of a launch."""
    fusion_pragmas: fusion.FusionPragmas
    zeroed: Collection[Storage] = ()
    """The variables that count on being zero at reset."""


def run_passes(draft: Draft) -> Statements:
    for each in PASSES:
        draft.body = each(draft)
    return draft.body


def transpose_columns(draft: Draft) -> Statements:
    return columns.transpose_columns(draft.values, draft.body)


def cut_shifts(draft: Draft) -> Statements:
    return rings.cut_shifts(draft.body)


def form_rings(draft: Draft) -> Statements:
    return rings.form_rings(draft.values, draft.body, draft.compiler, has_work_items=draft.has_work_items)


def promote_to_registers(draft: Draft) -> Statements:
    return registers.promote(draft.values, draft.body, draft.compiler)


def fuse_loops(draft: Draft) -> Statements:
    if not draft.compiler.fuses_loops or draft.has_work_items:
        return draft.body
    return fusion.fuse(draft.values, draft.body, draft.fusion_pragmas, unasked=draft.compiler.fuses_loops_unasked)


def hoist_loads(draft: Draft) -> Statements:
    return hoisting.hoist(draft.values, draft.body)


def keep_cells(draft: Draft) -> Statements:
    return cells.keep_cells(draft.values, draft.body) if draft.compiler.keeps_cells else draft.body


def drop_first_clearing(draft: Draft) -> Statements:
    body, draft.zeroed = fills.without_first_clearing(draft.body) if draft.is_autorun else (draft.body, set())
    return body


def loop_over_work_items(draft: Draft) -> Statements:
    if not draft.has_work_items:
        return draft.body
    return draft.over_work_items(dead_code.without_dead_code(draft.body, is_last=False))


def find_contention(draft: Draft) -> Statements:
    return ports.find_contention(draft.body, draft.compiler) if draft.compiler.ram_ports else draft.body


def place_accesses(draft: Draft) -> Statements:
    return placing.place(draft.values, draft.body, draft.compiler, draft.zeroed)


def remove_dead_code(draft: Draft) -> Statements:
    return dead_code.without_dead_code(draft.body, is_last=True)


def regroup_floats(draft: Draft) -> Statements:
    return regrouping.regroup(draft.values, draft.body, spares_recurrences=draft.compiler.spares_recurrences)


def mark_opaque_indices(draft: Draft) -> Statements:
    """Other work-items fill the time for which one would wait."""
    is_exempt = draft.compiler.follows_any_index or draft.has_work_items
    return draft.body if is_exempt else subscripts.mark_opaque_indices(draft.body)


PASSES: list[Callable[[Draft], Statements]] = [
    transpose_columns,
    cut_shifts,
    form_rings,
    promote_to_registers,
    fuse_loops,
    hoist_loads,
    keep_cells,
    drop_first_clearing,
    loop_over_work_items,
    find_contention,
    place_accesses,
    remove_dead_code,
    regroup_floats,
    mark_opaque_indices,
]
