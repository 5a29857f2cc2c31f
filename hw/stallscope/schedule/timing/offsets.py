"""Gives every operation and action of a step its offset, and the pipeline its II."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

from stallscope.design.compiler import Operator
from stallscope.design.resources import Array
from stallscope.design.statements import Check, Effect, Fence, Load, Print, Read, Store, Write, inputs_of, outputs_of
from stallscope.design.values import Op, Value, reachable
from stallscope.schedule.actions import Get, GlobalAccess, GlobalAtomic, GlobalLoad, GlobalStore, Set, Site, Variable
from stallscope.schedule.graphs import cycle_labels, finishing_order
from stallscope.schedule.lowering.step import Step
from stallscope.schedule.operators import LINE_BYTES, WIRING, is_wiring
from stallscope.schedule.ordering.dependences import Dependence, Ordering
from stallscope.schedule.pipeline import Limit

from .fusing import operators_in
from .lockstep import chained_sites
from .reported import Pace, as_reported, ends_a_trip
from .solver import BackEdge, Edge, Solver, least_ii

Node: TypeAlias = Value | Effect
_ISSUE, _END = 0, 1
"""The numbers of two extra nodes, for the start and the end of the step."""


class _Known(Effect):
    """Marks the first offset at which a station can tell the predicate from registers alone."""


@dataclass(frozen=True, eq=False)
class StepTiming:
    """`times`, `latencies`, `ii` and `limit` are as in `Pipeline`."""

    times: dict[Node, int]
    latencies: dict[Value, int]
    end: int
    """The offset of the last station."""
    ii: int
    limit: Limit | None
    dependences: list[Dependence]
    """The ordering's, and those through variables."""
    known: dict[Value, int]
    """For each value, the first offset at which a station can tell it from registers alone."""
    due: dict[GlobalLoad | GlobalAtomic, int]
    """The offset by which each needs its bank's response."""


def time_step(step: Step, ordering: Ordering, wanted: list[Value], memory_latency: int, *, strict: bool) -> StepTiming:
    loop, in_order = step.flat.leaf.loop, replace(ordering, gaps=[*ordering.gaps, *ordering.preferred], preferred=[])

    def timed(pace: Pace) -> StepTiming:
        if step.compiler.reads_early and not strict:
            return _Graph(step, replace(ordering, preferred=[]), wanted, memory_latency, strict, pace).solve()
        timing = _Graph(step, in_order, wanted, memory_latency, strict, pace).solve()
        if ordering.preferred and not strict and timing.ii > (pace.least_ii or loop.least_ii):
            reordered = _Graph(step, ordering, wanted, memory_latency, strict, pace).solve()
            return min(timing, reordered, key=lambda each: each.ii)
        return timing

    if loop.reported and not strict and (reported := as_reported(step, loop.reported, timed)):
        return reported
    timing = timed(Pace())
    if loop.promised_ii and _pace_of(timing) > loop.least_ii and step.compiler.hurries:
        return min(timing, timed(Pace(is_promised=True)), key=_pace_of)
    return timing


def _pace_of(timing: StepTiming) -> float:
    """The cycles of a step, with its waits for those of the run before."""
    distant = (each for each in timing.dependences if each.distance > 1)
    return max(
        [timing.ii, *((timing.times[each.holder] - timing.times[each.waiter] + 1) / each.distance for each in distant)]
    )


def changing(values: list[Value]) -> list[Value]:
    """Leaves out, from values in operand order, those that need no offset: constants, arguments and their wiring."""
    fixed: set[Value] = set()
    for value in values:
        if value.op in (Op.CONSTANT, Op.ARGUMENT) or (is_wiring(value) and fixed.issuperset(value.operands)):
            fixed.add(value)
    return [value for value in values if value not in fixed]


def _reaches_ram(access: Load | Store) -> bool:
    return isinstance(access.memory, Array) and access.memory.is_ram


def _variable_dependences(step: Step, gets: dict[Variable, Get]) -> Iterator[Dependence]:
    """A step reads a variable only after older steps have written it."""
    for update in step.updates:
        if get := gets.get(update.action.variable):
            reason = f"{get.variable.name} is carried from one step to the next"
            limit = Limit(reason, update.action.where, get.variable.carry)
            yield Dependence(update.action, get, limit, None if update.every_step else update.action.predicate)


class _Graph:
    """A step's operations and actions as numbered nodes, with an edge for each least gap between two of them."""

    def __init__(
        self, step: Step, ordering: Ordering, wanted: list[Value], memory_latency: int, strict: bool, pace: Pace
    ) -> None:
        self._step, self._strict, self._pace = step, strict, pace
        self._memory_latency = 1 if strict else max(memory_latency, 1)
        sets = [update.action for update in step.updates]
        used = reachable([*wanted, *(value for action in [*ordering.actions, *sets] for value in inputs_of(action))])
        self._values = changing(used)
        live = set(used)
        gets = {variable: get for variable, get in step.flat.gets.items() if get.data in live}
        actions = [*gets.values(), *ordering.actions, *sets]
        self._definers = {value: action for action in actions for value in outputs_of(action)}

        carried = list(_variable_dependences(step, gets))
        gaps = [*ordering.gaps, *((each.waiter, each.holder, 0) for each in carried)]
        steps_overlap = not strict and not step.last.equals(1)
        if strict:
            gaps += [(*pair, 1) for pair in pairwise(action for action in actions if isinstance(action, Site | Fence))]

        self._nodes: list[Node] = []
        self._numbers: dict[Node, int] = {}
        self._producers: dict[Node, list[Node]] = {}
        self._add_nodes([*(self._definers.get(value, value) for value in self._values), *actions])
        self._edges: list[Edge] = [(self._numbers[first], self._numbers[second], gap) for first, second, gap in gaps]
        self._preferred = [(self._numbers[first], self._numbers[then], gap) for first, then, gap in ordering.preferred]

        self._dependences = self._decidable([*ordering.dependences, *carried]) if steps_overlap else []
        conditions = [(each.holds_if, each.holder) for each in self._dependences if each.holds_if]
        self._markers = {value: _Known(predicate=value, where=holder.where) for value, holder in conditions}
        self._add_nodes(self._markers.values())
        self._edges += [(self._numbers[self._markers[value]], self._numbers[holder], 0) for value, holder in conditions]

        operations = {} if strict else operators_in(step, self._values, actions)
        self._operators = {node: pace.operator(node, self._operator(node, operations)) for node in self._nodes}
        self._chained = frozenset[Node]() if strict else chained_sites(step)
        self._same_cycle_sources: dict[Node, frozenset[Node]] = {}
        """For each node, the sites and array loads whose results reach it with no register in between."""

    def _add_nodes(self, nodes: Iterable[Node]) -> None:
        added = list(dict.fromkeys(nodes))
        self._numbers |= {node: number for number, node in enumerate(added, start=len(self._nodes) + _END + 1)}
        self._nodes += added
        for node in added:
            inputs = node.operands if isinstance(node, Value) else inputs_of(node)
            makers = [self._definers.get(value, value) for value in inputs]
            self._producers[node] = [each for each in makers if each in self._numbers]

    def _flows(self) -> list[tuple[int, int]]:
        numbers = self._numbers
        return [(numbers[producer], numbers[node]) for node, own in self._producers.items() for producer in own]

    def _decidable(self, dependences: list[Dependence]) -> list[Dependence]:
        """A condition must be known before its holder. Where it follows from the holder, as when a loop ends on what it
        loads, every step holds."""
        numbers = self._numbers
        needs = {
            each: (numbers[maker], numbers[each.holder])
            for each in dependences
            if each.holds_if and not isinstance(each.holder, Set)
            if (maker := self._definers.get(each.holds_if, each.holds_if)) in numbers
        }
        if not needs:
            return dependences
        edges = [*self._flows(), *(edge[:2] for edge in self._edges), *needs.values()]
        cycle = cycle_labels(len(numbers) + _END + 1, edges)
        circular = {each for each, (maker, holder) in needs.items() if cycle[maker] == cycle[holder]}
        return [replace(each, holds_if=None) if each in circular else each for each in dependences]

    def solve(self) -> StepTiming:
        numbers, loop = self._numbers, self._step.flat.leaf.loop
        self._add_ends()
        streams = [site for site in numbers if isinstance(site, GlobalAccess) and site.stride * site.lanes < LINE_BYTES]
        fixed, conditional = self._back_edges()
        self._add_data_flow([(each.earlier, each.later) for each in fixed])
        terminals = {node for each in (*fixed, *conditional) for node in (each.earlier, each.later)}
        terminals.update(node for edge in self._preferred for node in edge[:2])
        solver = Solver(len(numbers) + _END + 1, self._edges, terminals.union(map(numbers.__getitem__, streams)))

        ii, limit = 1, None
        if not self._strict:
            solver, ii, limit = least_ii(solver, fixed, self._pace.least_ii or loop.least_ii)
            if limit is None and ii > 1:
                limit = Limit(f"the loop asks for II {ii}", loop.where)
        for edge in self._preferred:
            solver.constrain(*edge)
        for each in conditional:
            solver.constrain(each.earlier, each.later, (1 - each.distance) * ii)
        if not self._strict and not self._step.compiler.bank_queue_cycles:
            self._stagger(streams, solver)
        solver.settle()
        return self._timing(solver, ii, limit)

    def _timing(self, solver: Solver, ii: int, limit: Limit | None) -> StepTiming:
        numbers = self._numbers
        times = {node: solver.times[numbers[node]] for node in self._nodes if not isinstance(node, _Known)}
        known = {}
        for value in self._values:
            node = self._definers.get(value, value)
            sources = self._same_cycle_sources[node]
            known[value] = max([times[node] + self._operators[node].latency, *(times[each] + 1 for each in sources)])
        latencies = {
            value: latency
            for value in times
            if isinstance(value, Value) and (latency := self._operators[value].latency)
        }
        loads = (node for node in times if isinstance(node, GlobalLoad | GlobalAtomic))
        due = {load: times[load] + self._operators[load].latency for load in loads}
        return StepTiming(times, latencies, solver.times[_END], ii, limit, self._dependences, known, due)

    def _stagger(self, streams: list[GlobalAccess], solver: Solver) -> None:
        """A bank takes one request a cycle, so two narrow streams in one station would lose a cycle on every word."""
        together: dict[tuple[int, Value | None], dict[object, int]] = {}
        for site in streams:
            number, bank = self._numbers[site], site.bank if site.bank.is_constant else None
            together.setdefault((solver.times[number], bank), {}).setdefault(site.memory, number)
        for sites in together.values():
            for earlier, later in pairwise(sites.values()):
                solver.constrain(earlier, later, 1)

    def _operator(self, node: Node, operations: dict[Value, Operator]) -> Operator:
        compiler = self._step.compiler
        if isinstance(node, Value):
            return operations.get(node, WIRING)
        if isinstance(node, GlobalLoad | GlobalAtomic):
            return Operator(self._memory_latency, compiler.operators["site"].delay)
        if self._strict:
            return WIRING
        if isinstance(node, Load | Store):
            operator = compiler.operators["array_read" if isinstance(node, Load) else "array_write"]
            return operator if _reaches_ram(node) else replace(operator, latency=0)
        return compiler.operators["site"] if isinstance(node, Site) else WIRING

    def _add_ends(self) -> None:
        """Every node lies between the step's issue and its end, and writes keep the latency that loops ask for."""
        used = {producer for producers in self._producers.values() for producer in producers}
        for node, number in self._numbers.items():
            if not self._producers[node]:
                self._edges.append((_ISSUE, number, 0))
            if node not in used:
                self._edges.append((number, _END, self._operators[node].latency))
        if self._strict:
            return
        path, pace = self._step.flat.leaf.path, self._pace
        self._edges.append((_ISSUE, _END, max(pace.least_latency, *(level.loop.least_latency for level in path))))
        stages = {(each.channel, each.writes): each.offset for each in pace.stages}
        for placed in self._step.placed:
            if isinstance(placed.action, Write | GlobalStore):
                around = placed.segment.level.path if placed.segment.before else path
                latency = max((level.loop.least_latency for level in around), default=0)
                self._edges.append((_ISSUE, self._numbers[placed.action], latency))
            action, least = placed.action, pace.outputs_at if ends_a_trip(placed) else 0
            if isinstance(action, Read | Write):
                least = stages.get((action.channel.name, isinstance(action, Write)), least)
            if least > 0:
                self._edges.append((_ISSUE, self._numbers[action], least))

    def _back_edges(self) -> tuple[list[BackEdge], list[BackEdge]]:
        """The edges that the II must allow for, and those that only some steps have. The II ignores the latter, but
        the offsets keep their waits short."""
        numbers, going = self._numbers, self._step.sets_going
        exit_limit = Limit("the loop's exit condition depends on a result of the step before", going.where)
        fixed = [BackEdge(numbers[going], _ISSUE, 1, 1, exit_limit)]
        if not self._step.flat.leaf.loop.is_pipelined and not self._step.last.equals(1):
            fixed.append(BackEdge(_END, _ISSUE, 1, 1, Limit("the loop is not pipelined", going.where)))
        ports = self._step.flat.leaf.loop.contention
        if ports and not self._step.compiler.arbitrates_ports and not self._pace.least_ii:
            fixed.append(BackEdge(_ISSUE, _ISSUE, ports.cycles, 1, Limit(ports.reason, ports.where)))
        conditional = []
        for each in self._dependences:
            edge = BackEdge(numbers[each.holder], numbers[each.waiter], 1, each.distance, each.limit)
            if each.every_step_waits and each.holds_if is None:
                fixed.append(edge)
                continue
            if each.every_step_waits and each.holds_if:
                fixed.append(edge._replace(earlier=numbers[self._markers[each.holds_if]], gap=0))
            conditional.append(edge)
        return fixed, conditional

    def _add_data_flow(self, back_edges: list[tuple[int, int]]) -> None:
        """Adds an edge from each producer to its user, with a cycle more for a register wherever a chain of logic
        grows too long. A recurrence gets no such register, which would raise the II."""
        numbers, cycle_delay = self._numbers, self._step.compiler.cycle_delay
        producers, flows = self._producers, self._flows()
        carried = [
            (numbers[each.holder], numbers[each.waiter])
            for each in self._dependences
            if not isinstance(each.holder, Site)
        ]
        count = len(numbers) + _END + 1
        cycle = cycle_labels(count, [*flows, *back_edges, *carried, *(edge[:2] for edge in self._edges)])

        at_stations, same_cycle_results = Site | Check | Print | Fence | _Known, Site | Load
        chained: dict[Node, int] = {}  # The delay of the logic from the last register to each node's result.
        order = finishing_order(count, ((user, producer) for producer, user in flows))
        for number, node in ((number, self._nodes[number - _END - 1]) for number in order if number > _END):
            operator = self._operators[node]
            delay_before, sources = 0, set[Node]()
            for producer in producers[node]:
                gap = self._operators[producer].latency
                too_long = chained[producer] > 0 and chained[producer] + operator.delay > cycle_delay
                registers = int(too_long and operator.delay > 0)
                if isinstance(node, Load) and not self._strict:
                    registers = self._step.compiler.array_address_cycles if _reaches_ram(node) else 1
                if cycle[numbers[producer]] != cycle[number]:
                    gap += registers
                self._edges.append((numbers[producer], number, gap))
                if gap == 0:
                    delay_before = max(delay_before, chained[producer])
                    sources |= self._same_cycle_sources[producer]
            # What a station acts on must come from registers, or handshakes could form a combinational loop.
            if isinstance(node, at_stations):
                passed_on = self._chained if isinstance(node, Read | Write) else ()
                self._edges += [(numbers[source], number, int(source not in passed_on)) for source in sources]
                delay_before, sources = 0, set()
            if isinstance(node, same_cycle_results):
                sources.add(node)
            chained[node] = 0 if operator.latency else delay_before + operator.delay
            self._same_cycle_sources[node] = frozenset(() if operator.latency else sources)
