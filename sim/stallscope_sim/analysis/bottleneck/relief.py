"""Measures what relieving a bottleneck gains, by a run on the model."""

from stallscope.design.errors import StallscopeError
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Relief, Result, Thing
from stallscope_sim.engine.wording import counted
from stallscope_sim.simulation import Simulation

from .finding import Finding, Limitation
from .relieved_designs import NEEDS_REWRITE, design_without
from .search import find_bottleneck


def measure_relief(simulation: Simulation, result: Result, finding: Finding, seed: int | None = None) -> Relief:
    if result.verdict != "finished":
        return Relief("the run did not finish, so there is no time to compare with")
    changed = design_without(finding.suspects, simulation)
    if isinstance(changed, str):
        return Relief(changed)
    try:
        simulation.prepare_reruns()
        relieved = Simulation(
            changed.program,
            depths={**{plan.channel.name: plan.depth for plan in simulation.schedule.channels}, **changed.depths},
            quirks=(),
            max_cycles=2 * result.cycles + 1_000,
            values=simulation.values and bool(changed.program.hosts),
            activity=simulation.activity,
        )
        after = relieved.rerun_recorded(seed=seed)
    except StallscopeError as error:
        return Relief(f"with {changed.change}, the re-run fails: {error}" if changed.keeps_values else NEEDS_REWRITE)
    if not changed.keeps_values and (
        _counts(after) != _counts(result) or _paces(relieved.schedule) == _paces(simulation.schedule)
    ):
        return Relief(NEEDS_REWRITE)
    if after.verdict != "finished":
        outcome = "takes over twice as long" if after.verdict == "limit" else "hangs"
        return Relief(f"with {changed.change}, the re-run {outcome}")

    change = changed.change
    if finding.suspects[0].limitation is Limitation.DEPTH:
        fill = max(channel.max_fill for channel in after.channels if channel.name in changed.depths)
        change += f" (the fill reaches {fill:,}; `stallscope size --goal rate` finds the least depth)"
    if any(channel.dropped for channel in (*result.channels, *after.channels)):
        change += f" (which loses {counted(sum(channel.dropped for channel in after.channels), 'word')})"
    following = find_bottleneck(relieved, after)
    named = following.bottleneck if following else None
    return Relief(change, after.cycles, Thing(named.kind, named.name, named.unit) if named else None)


def _counts(result: Result) -> dict[str, int]:
    return {site.id: site.transfers for site in result.sites}


def _paces(schedule: Schedule) -> list[tuple[int, int, int]]:
    """If these stay the same, no dependence could be broken."""
    return [(each.ii, each.latency, len(each.interlocks)) for unit in schedule.units for each in unit.pipelines]
