"""`stallscope_sim.run`: one run of a design, completed with the fix for its hang or else with its bottleneck."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from stallscope.builder import Design, finalize
from stallscope.design.errors import Notice, StallscopeError
from stallscope.frontend.python.signatures import checks_arguments
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import Interrupted, Simulation, runs_on_rtl
from stallscope_sim.simulation.overtaking import may_be_fragile

from .bottleneck import find_bottleneck, measure_relief

# No counter tells a jitter's delays from a kernel's own work.
_UNDER_JITTER = "These figures include the jitter's random delays: for the design's own limit, run without a seed."
_UNTRIED = Notice(
    "fragile-untried",
    "this run does not show whether the design finishes only thanks to its pipelines: a second run, in strict order "
    "and with no more work than this one, did not get to a verdict. Run `stallscope check` to find out",
)


class _Unstated(str):
    """A default that can be told from the same name, given."""


_MODEL = _Unstated("model")


@checks_arguments
def run(
    design: Design,
    *,
    engine: str = _MODEL,
    depths: Mapping[str, int] | None = None,
    quirks: Sequence[str] = (),
    max_cycles: int | None = None,
    timing_only: bool = False,
    waves: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    explain: bool = False,
) -> Result:
    """Run a design with its host functions. A hang is a verdict; bad input raises `StallscopeError`.

    `depths` overrides depths by the name of a channel or an array, and `quirks` adds to those of the design's runtime.
    `seed` replays a jitter that `check` reported, and `explain` measures what relieving the bottleneck gains.
    The `engine` is by default the model, or Verilator for a design with RTL blocks.
    """
    if waves is not None and not isinstance(waves, str | os.PathLike):
        raise StallscopeError(f'waves must be the path of a file, not {waves!r}: write it as in waves="run.vcd"')
    named = None if engine is _MODEL else engine
    simulation = Simulation(
        finalize(design),
        depths=depths,
        quirks=quirks,
        max_cycles=max_cycles,
        values=not timing_only,
        keeps_blocks=runs_on_rtl(named, seed),
    )
    path = None if waves is None else Path(waves)
    return run_and_analyse(simulation, engine=named, seed=seed, keep_data=not timing_only, waves=path, explain=explain)


def run_and_analyse(
    simulation: Simulation,
    *,
    engine: str | None = None,
    seed: int | None = None,
    keep_data: bool = False,
    waves: Path | None = None,
    explain: bool = False,
    keep_history: bool = False,
) -> Result:
    """The user's own run, with the fix for its hang or else its bottleneck."""
    if engine is None:
        engine = "verilator" if simulation.has_blocks else "model"
    run = partial(simulation.run, engine=engine, seed=seed, keep_data=keep_data, waves=waves, keep_history=keep_history)
    if simulation.has_blocks:
        from .blocks import run_with_blocks

        return run_with_blocks(simulation, run, explain=explain)
    interrupted = False
    try:
        result = run()
    except Interrupted as interrupt:
        result, interrupted = interrupt.result, True
    try:
        if finding := find_bottleneck(simulation, result):
            named = finding.bottleneck
            if seed is not None:
                named = replace(named, reason=f"{named.reason} {_UNDER_JITTER}")
            result = replace(result, bottleneck=named)
            if explain:
                simulation.announce("Measuring the gain")
                relief = measure_relief(simulation, result, finding, seed)
                result = replace(result, bottleneck=replace(named, relief=relief))
        if result.verdict == "finished" and not interrupted and (warning := _fragility(simulation, result)):
            result = replace(result, warnings=(*result.warnings, warning))
    except KeyboardInterrupt:
        interrupted = True  # It may carry a re-run's result, which must not pass for the user's.
    result = replace(result, _windows=())
    if interrupted:
        raise Interrupted(result)
    if result.hang is None:
        return result
    from .remedies import diagnose  # It brings in the sizer, which most runs can start without.

    return diagnose(simulation, result)


def _fragility(simulation: Simulation, finished: Result) -> Notice | None:
    if not may_be_fragile(simulation.schedule, finished):
        return None
    simulation.announce("Trying strict order")
    try:
        strict = simulation.replay_strictly()
    except StallscopeError:
        return _UNTRIED
    if strict is None or strict.verdict == "limit":
        return _UNTRIED
    if strict.hang is None:
        return None
    from .remedies import fragile_warning

    return fragile_warning(simulation, strict.hang)
