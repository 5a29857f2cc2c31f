"""Schedules a compute unit: decides which code shares a pipeline, and builds each."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

from stallscope.design.compiler import Compiler
from stallscope.design.errors import Source
from stallscope.design.statements import Effect, LoopKind, Statement, inputs_of
from stallscope.design.values import Value

from .actions import Variable
from .analysis.flattening import unflattened
from .analysis.indices import Indices
from .analysis.nest import Cuts, Level, Nest, Side
from .lowering.flatten import Variables
from .lowering.shift_registers import Shift, find_shifts
from .lowering.step import Step
from .lowering.unit import add_updates, lower_unit
from .ordering.dependences import Ordering
from .ordering.order import order_step
from .pipeline import Pipeline
from .plan import MemoryPlan
from .processes import processes_of, shared_arrays
from .timing.interlocks import paced_trips
from .timing.offsets import StepTiming, time_step
from .timing.stations import build_pipeline


@dataclass(frozen=True, eq=False)
class ScheduledBody:
    processes: tuple[tuple[Pipeline, ...], ...]
    variables: tuple[Variable, ...]
    in_program_order: tuple[Effect, ...]


@dataclass(eq=False)
class Draft:
    """A body, cut into pipelines, on its way through the passes. A trial lowers only some of its pipelines."""

    nest: Nest
    memory: MemoryPlan
    strict: bool
    shifts: dict[int, list[Shift]]
    """By the number of each pipeline to lower, the shift registers that have been found in it."""
    live: set[object] = field(default_factory=set)
    """The keys of the variables that are needed. A trial starts with those that its missing pipelines may need."""
    variables: Variables = field(default_factory=Variables)
    steps: list[Step] = field(default_factory=list)
    orderings: list[Ordering] = field(default_factory=list)
    timings: dict[Step, StepTiming] = field(default_factory=dict)
    pipelines: dict[Step, Pipeline] = field(default_factory=dict)


def lower(draft: Draft) -> None:
    draft.variables = Variables(by_key=draft.variables.by_key)
    draft.steps = lower_unit(draft.nest, draft.memory, draft.variables, draft.shifts)


def order(draft: Draft) -> None:
    draft.orderings = [order_step(step) for step in draft.steps]


def add_live_updates(draft: Draft) -> None:
    roots = [value for pair in zip(draft.steps, draft.orderings, strict=True) for value in _roots(*pair)]
    if len(draft.steps) < len(draft.nest.leaves):
        add_updates(draft.steps, [*roots, *(value for step in draft.steps for value in step.flat.carried(draft.live))])
    else:
        live = add_updates(draft.steps, roots)
        draft.live = {key for key, variable in draft.variables.by_key.items() if variable in live}


def relax_shift_registers(draft: Draft) -> None:
    """Shift registers show only in a lowered step, so a body that has any is lowered a second time."""
    if not draft.strict:
        draft.shifts = {step.flat.number: find_shifts(step) for step in draft.steps}
    if any(draft.shifts.values()):
        for again in (lower, order, add_live_updates):
            again(draft)


def give_offsets(draft: Draft, position: int) -> None:
    step, ordering = draft.steps[position], draft.orderings[position]
    draft.timings[step] = time_step(step, ordering, _roots(step, ordering), draft.memory.latency, strict=draft.strict)


def form_stations(draft: Draft, position: int) -> None:
    step, ordering = draft.steps[position], draft.orderings[position]
    draft.pipelines[step] = build_pipeline(
        step, ordering, draft.timings[step], strict=draft.strict, may_be_late=draft.memory.is_external
    )


BODY_PASSES = [lower, order, add_live_updates, relax_shift_registers]
PIPELINE_PASSES = [give_offsets, form_stations]
"""These run for one of `Draft.steps`, and only once its pipeline is asked for."""


class _Drafts:
    """Those of one body, each made once."""

    def __init__(self, nest: Callable[[Cuts], Nest], memory: MemoryPlan, strict: bool) -> None:
        self._nest, self._memory, self._strict = nest, memory, strict
        self._whole: dict[Cuts, Draft] = {}

    def whole(self, cuts: Cuts) -> Draft:
        if cuts not in self._whole:
            nest = self._nest(cuts)
            self._whole[cuts] = self._lowered(nest, range(len(nest.leaves)), set())
        return self._whole[cuts]

    def iis(self, cuts: Cuts, leaves: Collection[Level]) -> dict[Level, int]:
        """The IIs that some leaves of the uncut nest have under these cuts. No other leaf is lowered."""
        uncut, by_loop = self.whole(Cuts()), {leaf.loop: leaf for leaf in leaves}
        if len(leaves) == len(uncut.steps):
            draft = self.whole(cuts)
        else:
            nest = self._nest(cuts)
            draft = self._lowered(nest, [n for n, leaf in enumerate(nest.leaves) if leaf.loop in by_loop], uncut.live)
        loops = enumerate(step.flat.leaf.loop for step in draft.steps)
        return {by_loop[loop]: _pipeline(draft, position).ii for position, loop in loops if loop in by_loop}

    def _lowered(self, nest: Nest, numbers: Iterable[int], live: set[object]) -> Draft:
        draft = Draft(nest, self._memory, self._strict, {number: [] for number in numbers}, live)
        for run in BODY_PASSES:
            run(draft)
        return draft


def schedule_body(
    body: tuple[Statement, ...], where: Source, compiler: Compiler, memory: MemoryPlan, *, strict: bool
) -> ScheduledBody:
    """Outer code is flattened into the inner loop, unless that costs more in II than a drain between them would."""
    processes = (body,) if strict else processes_of(body, compiler)
    shared, chosen = shared_arrays(processes), []
    for process in processes:
        drafts = _Drafts(partial(Nest, process, where, compiler, Indices(process), shared), memory, strict)
        if strict or compiler.flattens_any_nest:
            chosen.append(drafts.whole(Cuts() if strict else _cheapest_cuts(drafts, compiler)))
        else:
            chosen.append(drafts.whole(Cuts(unflattened(process))))
    return ScheduledBody(
        processes=tuple(tuple(_pipeline(draft, position) for position in range(len(draft.steps))) for draft in chosen),
        variables=tuple(_variables([step for draft in chosen for step in draft.steps])),
        in_program_order=tuple(action for draft in chosen for each in draft.orderings for action in each.actions),
    )


def _pipeline(draft: Draft, position: int) -> Pipeline:
    if draft.steps[position] not in draft.pipelines:
        for run in PIPELINE_PASSES:
            run(draft, position)
    return draft.pipelines[draft.steps[position]]


def _roots(step: Step, ordering: Ordering) -> list[Value]:
    """The values that the pipeline's control reads."""
    return [
        step.last,
        step.flat.successor(),
        *(starts for starts, _ in paced_trips(step)),
        *(each.holds_if for each in ordering.dependences if each.holds_if),
        *(value for action in ordering.actions for value in inputs_of(action)),
    ]


def _variables(steps: list[Step]) -> dict[Variable, None]:
    """An array element that is never written is a variable too, so those that are read count as well."""
    written = [update.action.variable for step in steps for update in step.updates]
    return dict.fromkeys([*written, *(variable for step in steps for variable in step.flat.gets)])


def _cheapest_cuts(drafts: _Drafts, compiler: Compiler) -> Cuts:
    """The cuts that give each innermost loop the fewest cycles a trip, counting its II and its share of the drains.

    Each trial tries a new cut for all the loops that could still gain.
    """
    uncut = drafts.whole(Cuts())
    pipelines = {leaf: _pipeline(uncut, number) for number, leaf in enumerate(uncut.nest.leaves)}
    costs, chosen = {leaf: float(pipeline.ii) for leaf, pipeline in pipelines.items()}, dict[Level, Cuts]()
    ways = {leaf: _ways_to_cut(leaf, _drain_cost(pipeline), compiler) for leaf, pipeline in pipelines.items()}
    ways = {leaf: own for leaf, own in ways.items() if any(leaf.loop.least_ii + cost < costs[leaf] for _, cost in own)}
    # With all outer code cut off, a loop has the lowest II that any cut can give it.
    lowest = drafts.iis(Cuts((leaf.loop, side) for leaf in ways for side in Side), ways) if ways else {}
    untried = {leaf: iter(own) for leaf, own in ways.items()}

    def next_way(leaf: Level) -> tuple[Cuts, float] | None:
        return next((way for way in untried[leaf] if lowest[leaf] + way[1] < costs[leaf]), None)

    while tried := {leaf: way for leaf in ways if (way := next_way(leaf))}:
        iis = drafts.iis(Cuts().union(*(chosen | {leaf: cuts for leaf, (cuts, _) in tried.items()}).values()), tried)
        for leaf, (cuts, overhead) in tried.items():
            if (cost := iis[leaf] + overhead) < costs[leaf]:
                costs[leaf], chosen[leaf] = cost, cuts
    return Cuts().union(*chosen.values())


def _drain_cost(pipeline: Pipeline) -> float:
    """A reported II is worth any drain, so two of them then count for less than a cycle."""
    return 0.25 if pipeline.reported and not pipeline.is_reported else pipeline.latency + 2


def _ways_to_cut(leaf: Level, drain: float, compiler: Compiler) -> list[tuple[Cuts, float]]:
    """Each way to cut outer code off an innermost loop, with the cycles that its drains add to a trip."""
    path, ways = leaf.path, []
    for depth, level in enumerate(path):
        if level.loop.kind is LoopKind.RESTART:
            continue
        trips = math.prod(_trips(inner, compiler) for inner in path[depth:])
        ends = zip(Side, (level.leaves[0], level.leaves[-1]), strict=True)
        own = [side for side, number in ends if number == leaf.leaves[0]]
        for count in range(1, len(own) + 1):
            for sides in combinations(own, count):
                ways.append((Cuts((level.loop, side) for side in sides), count / trips * drain))
    return ways


def _trips(level: Level, compiler: Compiler) -> int:
    counter = level.loop.counter
    is_outermost = all(outer.loop.kind is LoopKind.RESTART for outer in level.path[:-1])
    guess = compiler.outer_trips if is_outermost else compiler.inner_trips
    if counter is None or counter.most_trips is None:
        return guess
    return max(1, level.exact_trips or min(counter.most_trips, guess))
