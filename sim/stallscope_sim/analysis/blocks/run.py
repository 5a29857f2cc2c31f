"""The user's own run on RTL, with all that can be said of it."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from stallscope.design.errors import Notice
from stallscope_sim.engine.result import Relief, Result
from stallscope_sim.engine.wording import counted, listed_briefly
from stallscope_sim.simulation import Interrupted, Simulation

from .bottleneck import bottleneck_of
from .comparison import differences
from .fix import with_fix

_UNMEASURED = Relief("only the model can relieve a part, and it cannot run RTL. With stand-ins, add --engine model")


def run_with_blocks(simulation: Simulation, run: Callable[..., Result], *, explain: bool) -> Result:
    """`run` is `simulation.run`, with all its options but `taps`."""
    with tempfile.TemporaryDirectory(prefix="stallscope-") as taps:
        try:
            result = run(taps=Path(taps))
        except Interrupted as interrupt:
            raise Interrupted(_with_bottleneck(simulation, interrupt.result, explain)) from None
        result = _with_bottleneck(simulation, result, explain)
        if result.hang:
            result = replace(result, hang=replace(result.hang, notes=(_condition(simulation), *result.hang.notes)))
        result = replace(result, warnings=(*result.warnings, *_silent_blocks(simulation, result)))
        try:
            simulation.announce("Comparing with the stand-ins")
            if result.engine != "board":
                result = replace(
                    result, warnings=(*result.warnings, *differences(simulation.schedule, result, Path(taps)))
                )
            return replace(result, hang=with_fix(simulation, result, result.hang)) if result.hang else result
        except KeyboardInterrupt:
            raise Interrupted(result) from None


def _with_bottleneck(simulation: Simulation, result: Result, explain: bool) -> Result:
    found = None if result.hang else bottleneck_of(simulation.schedule, result, has_host=bool(simulation.program.hosts))
    return replace(result, bottleneck=replace(found, relief=_UNMEASURED) if found and explain else found)


def _silent_blocks(simulation: Simulation, result: Result) -> Iterator[Notice]:
    """Nothing shows what a block still holds, but one that gave nothing at all is suspect."""
    words: Counter[tuple[str, str]] = Counter()
    for site in result.sites if result.verdict == "finished" else ():
        words[site.kernel, site.op] += site.transfers
    for kernel in (each for each in simulation.schedule.network.kernels if each.block):
        if (taken := words[kernel.name, "read"]) and words.get((kernel.name, "write")) == 0:
            message = (
                f"block '{kernel.name}' took {counted(taken, 'word')} and gave none. It may wait for more, as for the "
                "end of a packet, or work for longer than its quiet_cycles"
            )
            yield Notice("leftover", message, kernel.where)


def _condition(simulation: Simulation) -> str:
    promises = [
        f"{each.name} {each.block.quiet_cycles:,}" for each in simulation.schedule.network.kernels if each.block
    ]
    return (
        f"It is a hang provided that no block works for longer than its quiet_cycles with no handshake "
        f"({listed_briefly(promises)}). If one does, raise that in its d.rtl."
    )
