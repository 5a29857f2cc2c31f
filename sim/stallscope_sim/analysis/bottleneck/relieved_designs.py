"""For each limitation, the design without it. It is removed altogether, to show the most that can be gained."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from stallscope.builder import Program
from stallscope.design.limits import MOST_QUANTITY
from stallscope.design.reported import LoopFigures
from stallscope.design.statements import Load, Loop, Statement, Store, inputs_of, walk
from stallscope.design.values import Value, reachable
from stallscope.schedule import UNBOUNDED
from stallscope_sim.simulation import Simulation

from .finding import Limitation, Suspect, listed
from .kernel_evidence import longest_dependence
from .program_edits import with_banks, with_links, with_statements, without_host_computing

NEEDS_REWRITE = "only a change to the kernel's code would make it faster"
_MOST_NEW_BANKS = 32
_FASTER = 1_000_000


@dataclass(frozen=True)
class RelievedDesign:
    change: str
    """Completes "With ...,"."""
    program: Program
    depths: Mapping[str, int] = field(default_factory=dict)
    keeps_values: bool = True


def design_without(suspects: Sequence[Suspect], simulation: Simulation) -> RelievedDesign | str:
    """The design with the suspects' limitations removed, or else the reason why that cannot be done."""
    whole = RelievedDesign("", replace(simulation.program, runtime=simulation.runtime))
    for limitation in dict.fromkeys(each.limitation for each in suspects):
        names = [each.name for each in suspects if each.limitation is limitation]
        if isinstance(part := _without(limitation, names, whole.program, simulation), str):
            return f"{listed(names)} is just as slow, and {part}" if whole.change else part
        change, depths = " and ".join(filter(None, (whole.change, part.change))), {**whole.depths, **part.depths}
        whole = RelievedDesign(change, part.program, depths, whole.keeps_values and part.keeps_values)
    return whole


def _without(
    limitation: Limitation, names: list[str], program: Program, simulation: Simulation
) -> RelievedDesign | str:
    named, runtime = listed(names), program.runtime
    plans = [plan for plan in simulation.schedule.channels if plan.channel.name in names]
    links = {each: each.link for each in program.network.channels if each.name in names and each.link}

    match limitation:
        case Limitation.LINK_RATE:
            unlimited = {
                channel: replace(link, gbit_per_s=None, arrivals=None, ready=None) for channel, link in links.items()
            }
            return RelievedDesign(f"{named} at a word every cycle", with_links(program, unlimited))
        case Limitation.LINK_LATENCY:
            instant = {channel: replace(link, latency_ns=0) for channel, link in links.items()}
            # The design may lean on the words that were in flight.
            depths = {plan.channel.name: min(plan.capacity, UNBOUNDED) for plan in plans}
            return RelievedDesign(f"no latency on {named}", with_links(program, instant), depths)
        case Limitation.DEPTH:
            channels = program.network.channels
            if any(each.copies_of in names for each in channels):
                return "only the source can give an array more copies"
            groups = {each.name: each.array or each.name for each in channels}
            deepened = list(dict.fromkeys(groups.get(name, name) for name in names))
            depths = {name: UNBOUNDED for name, group in groups.items() if group in deepened}
            return RelievedDesign(f"{listed(deepened)} as deep as needed", program, depths)
        case Limitation.KERNEL_PACE:
            return _faster_kernels(program, names, simulation)
        case Limitation.STEP_COUNT:
            return "it already takes a step every cycle, and fewer steps would change the results"
        case Limitation.BANK:
            return _faster_banks(program, names, simulation)
        case Limitation.DMA:
            rate = min(runtime.pcie_gbyte_per_s * _FASTER, MOST_QUANTITY)
            faster = replace(runtime, pcie_gbyte_per_s=rate, transfer_us=0)
            return RelievedDesign("transfers that take no time", replace(program, runtime=faster))
        case Limitation.HOST_COMPUTE:
            return RelievedDesign("a host that computes in no time", without_host_computing(program))
        case Limitation.HOST_ENQUEUE:
            return RelievedDesign("history_ns=0", replace(program, runtime=replace(runtime, history_ns=0)))
        case Limitation.LAUNCH_COST:
            return RelievedDesign("launch_us=0", replace(program, runtime=replace(runtime, launch_us=0)))


def _faster_banks(program: Program, names: Collection[str], simulation: Simulation) -> RelievedDesign | str:
    """No bank moves more than a word a cycle, so beyond that its buffers are spread over more banks."""
    schedule, network = simulation.schedule, program.network
    homes = {buffer: place.bank for buffer, place in schedule.memory.placements.items()}
    limiting = {number for number, bank in enumerate(schedule.memory.banks) if bank.name in names}
    crowded = [buffer for buffer in network.buffers if homes[buffer] in limiting]
    timings = [schedule.memory.banks[bank].timing for bank in limiting]
    is_slower = any(each.word_cycles > 1 or each.row_cycles or any(each.switch_cycles.values()) for each in timings)
    changes = ["banks that move a word every cycle"] if is_slower else []
    program = replace(program, network=replace(network, banks=replace(network.banks, gbyte_per_s=None, row_ns=0)))
    if len(crowded) > sum(each.interleaved for each in timings):
        first_new = max(network.banks.count, len(schedule.memory.banks))
        banks = {buffer: first_new + number % _MOST_NEW_BANKS for number, buffer in enumerate(crowded)}
        program = with_banks(program, homes | banks)
        changes.append(f"{listed([buffer.name for buffer in crowded])} in separate banks")
    if not changes:
        return "it holds one buffer and already moves a word every cycle, so only other accesses would help"
    return RelievedDesign(", and ".join(changes), program)


def _faster_kernels(program: Program, names: Collection[str], simulation: Simulation) -> RelievedDesign | str:
    """Drops the IIs and latencies that the loops ask for and, where nothing looks at values, breaks dependences."""
    units = [unit for unit in simulation.schedule.units if unit.kernel.name in names]
    statements = [each for unit in units for each in walk(unit.kernel.units[unit.number])]
    loops = [each for each in statements if isinstance(each, Loop)]
    asked = {loop.where: (loop.reported and loop.reported.interval) or loop.least_ii for loop in loops}
    pipelines = [pipeline for unit in units for pipeline in unit.pipelines]
    dependences = [each.limit for each in pipelines if each.limit and each.ii > asked.get(each.where, 1)]
    dependences += filter(None, map(longest_dependence, pipelines))
    limiting = {limit.carry for limit in dependences}
    named = listed(list(names))
    has_hints = any(loop.least_ii > 1 or loop.least_latency or loop.reported or loop.contention for loop in loops)

    def unhinted(statement: Statement) -> Statement:
        if not isinstance(statement, Loop):
            return statement
        reported = statement.reported and LoopFigures(ii=1)
        return replace(statement, least_ii=1, least_latency=0, contention=None, reported=reported)

    # A host function would check, or even save, the wrong values that a broken dependence gives.
    if dependences and not program.hosts:
        steering = _steering_values(statements)

        def independent(statement: Statement) -> Statement:
            if not isinstance(statement, Loop):
                return statement
            carries = tuple(
                replace(carry, next=carry.initial) if carry.current not in steering and carry in limiting else carry
                for carry in statement.carries
            )
            memories = frozenset(each.memory for each in walk(statement.body) if isinstance(each, Load | Store))
            return unhinted(replace(statement, carries=carries, independent=memories))

        change = f"the dependence in {named} broken (which changes values, but no count)"
        change += " and no requested II or latency" if has_hints else ""
        return RelievedDesign(change, with_statements(program, names, independent), keeps_values=False)
    if has_hints:
        return RelievedDesign(f"no requested II or latency in {named}", with_statements(program, names, unhinted))
    return NEEDS_REWRITE


def _steering_values(statements: Collection[Statement]) -> set[Value]:
    """All that decides a trip count, a predicate or an index."""
    loops = [each for each in statements if isinstance(each, Loop)]
    carries = {value: carry for loop in loops for carry in loop.carries for value in (carry.current, carry.result)}
    pending = [value for loop in loops for value in (loop.enter, loop.again)]
    for effect in (each for each in statements if not isinstance(each, Loop)):
        pending += inputs_of(effect)[: 2 if isinstance(effect, Load | Store) else 1]
    found: set[Value] = set()
    while fresh := reachable(pending, found.__contains__):
        found.update(fresh)
        pending = [part for value in fresh if (c := carries.get(value)) for part in (c.initial, c.next, c.current)]
    return found
