"""Runs a design pipelined, under jitter and in strict order, and draws the verdict from those runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from stallscope.builder import Design, finalize
from stallscope.design.errors import Notice, StallscopeError
from stallscope.frontend.python.signatures import checks_arguments
from stallscope_sim.analysis.remedies import diagnose, storage_notes
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import SEEDS, Interrupted, Simulation

from .quirks import quirk_hangs
from .reorder import reorder_warnings
from .result import CheckInterrupted, CheckResult, CheckVerdict


@checks_arguments
def check(
    design: Design,
    *,
    depths: Mapping[str, int] | None = None,
    quirks: Sequence[str] = (),
    max_cycles: int | None = None,
    timing_only: bool = False,
) -> CheckResult:
    """Tell whether a design finishes under any timing, for these inputs. Bad input raises `StallscopeError`.

    The options are those of `run`, and `max_cycles` holds for each of the runs. Host functions are called once for
    each run, with their output dropped after the first.
    """
    program = finalize(design)
    values = bool(program.hosts) and not timing_only
    return check_simulation(Simulation(program, depths=depths, quirks=quirks, max_cycles=max_cycles, values=values))


def check_simulation(simulation: Simulation) -> CheckResult:
    checker = _Checker(simulation)
    try:
        checker.run()
    except KeyboardInterrupt:
        raise CheckInterrupted(checker.result) from None
    return checker.result


class _Checker:
    """`result` is at all times what has been established so far."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.result = CheckResult(
            "limit",
            None,
            (),
            simulation.program.network.compiler_names,
            _stalls_whole=simulation.schedule.stalls_whole,
            _has_lossy_inputs=any(plan.is_lossy for plan in simulation.schedule.channels),
        )

    def run(self) -> None:
        simulation = self._simulation
        plain = simulation.run()
        self._warn(*plain.warnings)
        if not self._finished(plain):
            return
        simulation.prepare_reruns()
        simulation.announce("Trying other drivers")
        self.result = replace(self.result, quirk_hangs=tuple(quirk_hangs(simulation)))
        # Jitter goes first, since a hang that `run --seed` replays is the better evidence.
        simulation.announce("Trying other timings")
        for seed in SEEDS if simulation.has_non_blocking_sites else ():
            if not self._finished(self._rerun(seed=seed)):
                return
        strict = self._rerun(strict=True)
        if not self._finished(strict, strict=True):
            return
        for notice in reorder_warnings(simulation, strict.cycles):
            self._warn(notice)
        self.result = replace(self.result, verdict="timing-dependent" if simulation.has_non_blocking_sites else "safe")

    def _warn(self, *notices: Notice) -> None:
        self.result = replace(self.result, warnings=(*self.result.warnings, *notices))

    def _rerun(self, *, strict: bool = False, seed: int | None = None) -> Result:
        try:
            return self._simulation.rerun(strict=strict, seed=seed)
        except StallscopeError as error:
            timing = "in strict order" if strict else f"under the jitter that `stallscope run --seed {seed}` replays"
            raise StallscopeError(
                f"{error.message}. The first run passed, and this one was {timing}: "
                "either values depend on timing, or a host function keeps state from call to call",
                error.where,
            ) from error

    def _finished(self, run: Result, *, strict: bool = False) -> bool:
        if run.verdict == "finished":
            return True
        verdict: CheckVerdict = "fragile" if strict and run.hang else run.verdict
        try:
            run = diagnose(self._simulation, run)
        except Interrupted as interrupt:
            run = interrupt.result
            raise
        finally:
            hang = run.hang
            if hang and strict:
                hang = replace(hang, notes=(*storage_notes(self._simulation, hang), *hang.notes))
            self.result = replace(self.result, verdict=verdict, hang=hang)
        return False
