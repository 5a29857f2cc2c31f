"""Completes a hang with the least depths that cure it, or with the reason why none do."""

from dataclasses import replace

from stallscope.design.errors import StallscopeError
from stallscope_sim.analysis.sizing.cure import at_full_rate, cure, depth_may_help
from stallscope_sim.analysis.sizing.trials import Missed
from stallscope_sim.engine.result import Fix, Hang, Result
from stallscope_sim.simulation import Interrupted, Simulation

from .growth import growth_notes
from .notes import cures_in_host, hidden_mistakes, loss_note, why_no_depth


def diagnose(simulation: Simulation, result: Result) -> Result:
    """The result with its hang completed. One without a hang is returned as it is.

    After Ctrl-C, the `Interrupted` holds the result with as much as the hung run showed by itself.
    """
    hang = result.hang
    if hang is None:
        return result
    simulation.announce("It hangs; searching for a fix")
    try:
        completed = _completed(simulation.jittered(hang.seed), result, hang)
        return replace(result, hang=replace(completed, notes=(*cures_in_host(hang), *completed.notes)))
    except StallscopeError as error:
        return replace(
            result, hang=replace(hang, notes=(*cures_in_host(hang), f"The search for a fix failed: {error}"))
        )
    except KeyboardInterrupt:
        stopped = replace(hang, notes=("The search for a fix was interrupted.",))
        raise Interrupted(replace(result, hang=stopped)) from None


def _completed(simulation: Simulation, result: Result, hang: Hang) -> Hang:
    if not depth_may_help(simulation, result):
        return _incurable(hang, "No depth helps, since nothing here waits for room in a channel.")
    simulation.prepare_reruns()
    found = cure(simulation)
    if isinstance(found, Missed):
        note = why_no_depth(hang, found)
        return _incurable(hang, note) if found.hang else replace(hang, notes=(note,))
    depths, cured = found
    grown = {name: depth for name, depth in depths.items() if depth > simulation.depths[name]}
    if not grown:
        raise StallscopeError("a second run with the same depths finished; make the host do the same in every call")
    cause = "depth" if hang.cause == "cycle" else hang.cause
    loss = loss_note(result, cured) if cause == "count" else None
    notes = [loss] if loss else hidden_mistakes(simulation.schedule, cause, result, cured, grown)
    notes += filter(None, [simulation.replay_caveat])
    growth: tuple[str, ...] = ()
    if simulation.has_non_blocking_sites:
        notes.append(
            "Non-blocking accesses steer this design, so another timing may need more: run check with the fix."
        )
    elif not loss:
        growth = growth_notes(simulation, grown, cured)
    fast, cycles = at_full_rate(simulation, depths, cured.cycles)
    fix = Fix(
        grown, {name: depth for name, depth in fast.items() if depth > simulation.depths[name]}, cured.cycles, cycles
    )
    return replace(hang, cause=cause, fix=fix, notes=(*notes, *growth), _probes=growth[1:])


def _incurable(hang: Hang, note: str) -> Hang:
    return replace(hang, cause="cycle" if hang.cause == "depth" else hang.cause, notes=(note,))
