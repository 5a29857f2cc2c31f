"""The order that a step's actions must keep, among themselves and with those of older steps."""

from dataclasses import dataclass, field
from typing import TypeAlias

from stallscope.design.statements import Effect, Load, Store
from stallscope.design.values import Value
from stallscope.schedule.analysis.aliasing import Overlap
from stallscope.schedule.lowering.step import Placed, Step
from stallscope.schedule.pipeline import Limit

Gap: TypeAlias = tuple[Effect, Effect, int]
"""Within a step, the second action comes at least so many cycles after the first."""


@dataclass(frozen=True, eq=False)
class Dependence:
    """A step's `waiter` must come after the `holder` of every older step for which `holds_if` is true."""

    holder: Effect
    waiter: Effect
    limit: Limit
    holds_if: Value | None = None
    """None where every step holds. The II then allows for the whole wait, if every step waits too."""
    every_step_waits: bool = True
    for_many: bool = False
    """It replaces the dependences of many accesses: all those up to the holder, and all from the waiter on. So it
    applies whatever the predicates of those two are."""
    distance: int = 1
    """Steps that are not at least so many older do not count. Above 1, there is no `holds_if`."""


@dataclass
class Ordering:
    actions: list[Effect] = field(default_factory=list)
    """In program order, flushes included."""
    gaps: list[Gap] = field(default_factory=list)
    preferred: list[Gap] = field(default_factory=list)
    """Gaps that are given up where that lowers the II."""
    dependences: list[Dependence] = field(default_factory=list)
    clashes: dict[Effect, tuple[Store, ...]] = field(default_factory=dict)
    """See `Pipeline.clashes`."""


def holds_if(step: Step, older: Placed, overlap: Overlap) -> Value | None:
    """True in the older steps that an access must wait for, or None for all of them.

    Steps keep their order, so to wait for a whole run of a loop it is enough to wait for its last step.
    """
    flat = step.flat
    if overlap.apart_within is None:
        return None if older.inner else flat.includes(older.segment)
    apart = flat.value(overlap.apart_if) if overlap.apart_if else flat.make.false
    return flat.make.all_of(flat.ends(overlap.apart_within), flat.make.invert(apart))


def memory_dependence(step: Step, holder: Effect, older: Placed, younger: Placed, overlap: Overlap) -> Dependence:
    memory, other = older.access.statement.memory, younger.access.statement.memory
    which = "the step before" if overlap.distance == 1 else f"the step {overlap.distance} before"
    verb = "loaded from" if isinstance(older.statement, Load) else "stored to"
    access, need = ("a load", "need") if isinstance(younger.statement, Load) else ("a store", "overwrite")
    # Reports put the limit's own line before the reason.
    subject = access if younger.action.where == older.action.where else f"line {younger.action.where.line}"
    reason = f"{subject} may {need} what {which} {verb} '{memory.name}'"
    if other is not memory:
        reason += f", which may be the same buffer as '{other.name}' unless both are `restrict`"
    every_step_waits = younger.inner and not overlap.between_runs
    limit = Limit(reason, older.action.where, is_guess=overlap.is_guess)
    condition = holds_if(step, older, overlap)
    return Dependence(holder, younger.action, limit, condition, every_step_waits, distance=overlap.distance)
