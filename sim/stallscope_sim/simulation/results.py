"""Builds the `Result` of a run that has stopped, from the engine's counters and the host's records."""

from collections.abc import Mapping
from dataclasses import replace

from stallscope.design.errors import Notice
from stallscope.design.packing import unpack
from stallscope.design.resources import Buffer, Channel, Words
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Counters
from stallscope_sim.engine.result import Hang, History, Result, Verdict
from stallscope_sim.engine.sampling import FillSampler
from stallscope_sim.engine.wording import short_place
from stallscope_sim.hang.chain import explain_hang
from stallscope_sim.hang.reordering import overtaking_reads
from stallscope_sim.host.execution import Execution
from stallscope_sim.host.timeline import command_records, gaps_of, timeline_of
from stallscope_sim.profile.figures import channel_profiles, kernel_profiles, site_profiles
from stallscope_sim.profile.notices import drops, idle_units, leftovers, not_arrived, values_under_way

_MOST_WAITS = 12


def history_of(execution: Execution, counters: Counters, sampler: FillSampler) -> History:
    counters = execution.earlier_end[1] if execution.earlier_end else counters
    fills = sampler.history(execution.end, [channel.fill_sum for channel in counters.channels])
    lanes = [plan.channel.lanes for plan in execution.schedule.channels]
    final = tuple(channel.fill * count for channel, count in zip(counters.channels, lanes, strict=True))
    return History(replace(fills, means=fills.means * lanes), final, gaps_of(execution.driver))


def result_of(execution: Execution, last: Counters, verdict: Verdict, engine: str, notices: list[Notice]) -> Result:
    schedule, driver = execution.schedule, execution.driver
    cycles = driver.clock.cycle_at(driver.now)  # After Ctrl-C, an engine with no launch may stand behind the host.
    counters = execution.earlier_end[1] if execution.earlier_end else last
    endless = frozenset(command.name for command in driver.endless.values())
    warnings = [*drops(schedule, counters), *notices, *driver.hazards.notices, *execution.notices]
    warnings += [notice for notice, bit in schedule.cautions.items() if counters.cautions >> bit & 1]
    if verdict != "limit":
        warnings += idle_units(schedule, last)
    if verdict == "finished":
        warnings += leftovers(schedule, channel_profiles(schedule, last, execution.device.cycle), endless)
        warnings += not_arrived(schedule, last, execution.device.cycle)
        warnings += values_under_way(schedule, last, execution.device.cycle, endless)
    hang = None
    if verdict == "deadlock":
        verdict, hang = explain_hang(driver, counters, execution.livelock)
        warnings += dict.fromkeys(overtaking_reads(schedule, counters))
    elif verdict == "limit" and execution.cancelled and execution.stands_still:
        warnings.append(_standstill(explain_hang(driver, counters, execution.livelock)[1]))
    return Result(
        verdict=verdict,
        engine=engine,
        compiler=schedule.network.compiler_names,
        cycles=cycles,
        seconds=cycles * driver.clock.cycle / (driver.clock.microsecond * 10**6),
        clock_mhz=schedule.network.clock_mhz,
        sites=site_profiles(schedule, counters),
        channels=channel_profiles(schedule, counters, execution.end),
        kernels=kernel_profiles(schedule, counters),
        hang=hang,
        commands=command_records(driver),
        timeline=timeline_of(driver),
        warnings=tuple(warnings),
        _data=None,
        _endless=endless,
        _steps=counters.steps,
    )


def _standstill(hang: Hang) -> Notice:
    waits = [f"{wait.reason} ({short_place(wait.where)})" for wait in hang.chain[:_MOST_WAITS]]
    return Notice("standstill", "; ".join(["nothing could move unless the host program acted", *waits]))


def compared_with(result: Result, known: Mapping[str, Words], schedule: Schedule) -> Result:
    """A test bench has checked the model's values, so another engine's are held against those."""
    parts: list[Buffer | Channel] = [*schedule.network.buffers, *schedule.network.channels]
    for part in (each for each in parts if each.name in known):
        if result.data[part.name].tobytes() != unpack(part.type, known[part.name]).tobytes():
            message = (
                f"'{part.name}' ends with other values than those that the test bench got from the model, one call "
                "after the other. So they depend on timing: look at the design's non-blocking accesses"
            )
            return replace(result, warnings=(*result.warnings, Notice("results-differ", message, part.where)))
    return result
