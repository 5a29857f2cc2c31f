"""What all points of a sweep share, and the running of one."""

import os
import signal
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from stallscope.builder import CompilerOptions, compiling_with, finalize
from stallscope.builder.runtime import NO_QUIRK
from stallscope.design.compiler import compiler_named
from stallscope.design.errors import StallscopeError
from stallscope_sim.analysis.run import run_and_analyse
from stallscope_sim.design_function import ImpliedDesign, call_design
from stallscope_sim.engine.interruptible import TERMINATIONS
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import simulation_of

Outcome: TypeAlias = Result | StallscopeError


def settings_among(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if not name.startswith("--")}


@dataclass(frozen=True)
class Job:
    load: Callable[[], Callable[..., object]]
    """Gives `design`. A file is run anew for each point, so that no point sees what another left in its globals."""
    depths: Mapping[str, int]
    quirks: tuple[str, ...]
    max_cycles: int | None
    timing_only: bool
    options: CompilerOptions = field(default_factory=CompilerOptions)
    check_inputs: Callable[[], None] = lambda: None
    """Called in the sweep's own process once the first design is loaded. What it raises ends the sweep."""

    def outcome(self, parameters: Mapping[str, Any], on_loaded: Callable[[], object]) -> Outcome:
        """A parameter such as `--clock` or `--depth jobs` overrides that option."""

        def named(flag: str) -> dict[str, Any]:
            return {name.partition(" ")[2]: each for name, each in parameters.items() if name.startswith(f"{flag} ")}

        depths, quirk = {**self.depths, **named("--depth")}, parameters.get("--quirk", NO_QUIRK)
        quirks = self.quirks if quirk == NO_QUIRK else (*self.quirks, quirk)
        try:
            compiler = compiler_named(parameters["--compiler"]) if "--compiler" in parameters else self.options.compiler
            with compiling_with(replace(self.options, compiler=compiler)):
                function = self.load()
                if isinstance(function, ImpliedDesign):
                    function = function.varied(parameters.get("--clock"), named("--arg"))
                program = finalize(call_design(function, settings_among(parameters)))
            on_loaded()
            values = bool(program.hosts) and not self.timing_only
            return run_and_analyse(
                simulation_of(
                    program, depths=depths, quirks=quirks, max_cycles=self.max_cycles, values=values, keeps_blocks=True
                )
            )
        except StallscopeError as error:
            return error
        except MemoryError:
            return StallscopeError("this point ran out of memory; make the design smaller, or lower --jobs")
        except Exception as error:
            return StallscopeError(f"Stallscope itself failed with {type(error).__name__}: {error}; please report this")


def become_quiet_child() -> None:
    """Points run side by side, so their prints would be a jumble. The parent decides what Ctrl-C ends."""
    for number in (signal.SIGINT, *TERMINATIONS):
        signal.signal(number, signal.SIG_IGN)
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115 (it lasts as long as the process)
    for descriptor in (1, 2):
        os.dup2(sys.stdout.fileno(), descriptor)


def crash(status: int | None) -> StallscopeError:
    how = f"exited with status {status}"
    if status is not None and status < 0:
        how = f"was ended by signal {-status} ({signal.strsignal(-status)})"
    remedy = (
        "if memory ran out, lower --jobs" if status == -signal.SIGKILL else "run this point alone to see its output"
    )
    return StallscopeError(f"this point's process {how}; {remedy}")
