"""Looks for depths that cure a hang on RTL. Each trial there is a new build, so the stand-ins do the searching."""

from collections.abc import Iterator
from dataclasses import replace

from stallscope.design.errors import StallscopeError
from stallscope.design.types import byte_size
from stallscope_sim.engine.result import Hang, Result
from stallscope_sim.simulation import Simulation

_MOST_TRIALS = 3
_AMPLE_WORDS, _AMPLE_BYTES = 1 << 16, 1 << 26


def with_fix(simulation: Simulation, result: Result, hang: Hang) -> Hang:
    # These bring in the sizer, which most runs can start without.
    from stallscope_sim.analysis.remedies.notes import cures_in_host
    from stallscope_sim.analysis.sizing.cure import depth_may_help

    engine = "verilator" if result.engine == "board" else result.engine
    notes = ["No depth helps, since nothing here waits for room in a channel."]
    try:
        if depth_may_help(simulation, result):
            simulation.announce("It hangs; searching for a fix")
            if found := _with_stand_ins(simulation, engine):
                origin = (
                    "The depths and their cycles were found with the stand-ins. With the least, the RTL finished too."
                )
                return replace(hang, fix=found.fix, notes=(*found.notes, origin, *hang.notes))
            notes = [_deepened(simulation, engine, result)] if hang.cause == "depth" else []
    except StallscopeError as error:
        notes = [f"The search for a fix failed: {error}"]
    return replace(hang, notes=(*cures_in_host(hang), *notes, *hang.notes))


def _with_stand_ins(simulation: Simulation, engine: str) -> Hang | None:
    """Their hang, if it has a fix that also holds for the RTL."""
    from stallscope_sim.analysis.remedies import diagnose

    if not all(kernel.stand_in for kernel in simulation.schedule.network.kernels if kernel.block):
        return None
    modelled = simulation.with_stand_ins()
    # A stand-in's pipeline may hold words that the RTL has no room for. In strict order it holds the fewest.
    trial = modelled.rerun()
    found = diagnose(modelled, trial if trial.hang else modelled.rerun(strict=True)).hang
    holds = found and found.fix and simulation.rerun_on(engine, found.fix.depths).verdict == "finished"
    return found if holds else None


def _deepened(simulation: Simulation, engine: str, trial: Result) -> str:
    """Gives ample room to the channels that are full at the cause, and then to those of the next hang."""
    depths: dict[str, int] = {}
    for _ in range(_MOST_TRIALS):
        if not (more := {name: ample for name, ample in _full(simulation, trial) if name not in depths}):
            break
        depths |= more
        trial = simulation.rerun_on(engine, depths)
        if trial.verdict == "finished":
            held = (each for each in trial.channels if each.name in depths)
            # A registered channel takes no word in a cycle in which it is full.
            spare = {plan.channel.name: plan.is_registered for plan in simulation.schedule.channels}
            flags = " ".join(f"--depth {each.name}={each.max_fill + spare[each.name]}" for each in held)
            return f"With {flags} it finishes on the RTL. So much was used when there was plenty, and less may do."
    tried = ", ".join(f"{name} at {depth:,}" for name, depth in depths.items())
    return f"No fix was found: it does not finish with {tried} either." if depths else "No fix was found."


def _full(simulation: Simulation, hung: Result) -> Iterator[tuple[str, int]]:
    """With the depth to try. A channel that waits for its reader is full."""
    waits = {(each.who.name, each.waits_for.name) for each in (hung.hang.chain if hung.hang else ()) if each.at_fault}
    schedule = simulation.schedule
    for plan in schedule.channels:
        reader = None if plan.reader is None or plan.writer is None else schedule.units[plan.reader].kernel.name
        if (plan.channel.name, reader) in waits:
            yield (
                plan.channel.name,
                max(2 * plan.depth, min(_AMPLE_WORDS, _AMPLE_BYTES // byte_size(plan.channel.type))),
            )
