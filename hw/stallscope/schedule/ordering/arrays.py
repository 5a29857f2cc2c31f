"""Orders a step's accesses to on-chip arrays."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise, product

from stallscope.design.resources import Array
from stallscope.design.statements import Effect, Fenced, Load, Store, orders
from stallscope.schedule.lowering.step import Placed, Step

from .dependences import Gap, Ordering, memory_dependence


def order_arrays(step: Step, ordering: Ordering) -> None:
    ordering.gaps += _shared_gaps(step)
    arrays: dict[Array, list[Placed]] = {}
    for placed in step.placed:
        if isinstance(placed.action, Load | Store) and isinstance(placed.action.memory, Array):
            arrays.setdefault(placed.action.memory, []).append(placed)
    for accesses in (accesses for accesses in arrays.values() if any(map(_stores, accesses))):
        for positions in step.aliasing.independent_groups([placed.access for placed in accesses]):
            part = [accesses[position] for position in positions]
            found = _pair_by_pair(step, part) or _in_program_order(step, part)
            ordering.gaps += found.gaps
            ordering.dependences += found.dependences
            ordering.clashes |= found.clashes


def _shared_gaps(step: Step) -> Iterator[Gap]:
    """A fence may hand an on-chip buffer to another kernel. Sites follow a fence by a cycle in any case."""
    fence, since = None, list[Effect]()
    for action in (placed.action for placed in step.placed):
        if orders(action, Fenced.CHANNELS | Fenced.LOCAL):
            yield from ((earlier, action, 0) for earlier in since)
            fence, since = action, []
        elif isinstance(action, Load | Store) and isinstance(action.memory, Array) and action.memory.buffer:
            since.append(action)
            if fence:
                yield fence, action, 0


def _stores(placed: Placed) -> bool:
    return isinstance(placed.action, Store)


def _pairs(accesses: list[Placed]) -> Iterator[tuple[Placed, Placed]]:
    """Those that include a store, the earlier first."""
    stores: list[Placed] = []
    for position, later in enumerate(accesses):
        yield from ((earlier, later) for earlier in (accesses[:position] if _stores(later) else stores))
        if _stores(later):
            stores.append(later)


def _pair_by_pair(step: Step, accesses: list[Placed]) -> Ordering | None:
    """None if there are too many pairs to compare, or they need too many rules."""
    if sum(map(_stores, accesses)) * len(accesses) > step.compiler.most_array_pairs:
        return None
    found, aliasing, most = Ordering(), step.aliasing, step.compiler.most_array_dependences
    last_store = max((position for position, placed in enumerate(accesses) if _stores(placed)), default=-1)
    memory = accesses[0].access.statement.memory
    in_series = set(accesses[: last_store + 1] if isinstance(memory, Array) and memory.is_ram else ())
    for earlier, later in _pairs(accesses):
        if len(found.gaps) + len(found.dependences) > most * (len(accesses) + most):
            return None
        clashes = aliasing.in_one_step(earlier.access, later.access)
        if clashes and isinstance(earlier.action, Store):
            found.clashes[later.action] = (*found.clashes.get(later.action, ()), earlier.action)
        # An access that is no later than another in its own step is earlier than it in every younger step.
        if clashes or (not _stores(earlier) and aliasing.across_steps(earlier.access, later.access)):
            waits = clashes and _stores(earlier) and later in in_series
            found.gaps.append((earlier.action, later.action, step.compiler.array_store_cycles if waits else 0))
            orders = [(later, earlier)]
        else:
            orders = [(later, earlier), (earlier, later)] if _stores(earlier) else [(later, earlier)]
        found.dependences += [
            memory_dependence(step, older.action, older, younger, overlap)
            for older, younger in orders
            for overlap in aliasing.across_steps(older.access, younger.access)
        ]
    return found


def _in_program_order(step: Step, accesses: list[Placed]) -> Ordering:
    found, stores = Ordering(), tuple[Store, ...]()
    found.gaps += [(earlier.action, later.action, 0) for earlier, later in pairwise(accesses)]
    for placed in accesses:
        found.clashes[placed.action] = stores
        if isinstance(placed.action, Store):
            stores += (placed.action,)
    segments = [list(group) for _, group in groupby(accesses, lambda placed: placed.segment)]
    for olders, youngers in product(segments, repeat=2):
        if any(map(_stores, olders + youngers)):
            older, younger = olders[-1], youngers[0]
            found.dependences += [
                replace(memory_dependence(step, older.action, older, younger, overlap), for_many=True)
                for overlap in step.aliasing.whatever_the_indices(older.access, younger.access)
            ]
    return found
