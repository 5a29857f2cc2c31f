"""Whether a deeper channel can ever do harm. Every proof that depths are least rests on the answer being no."""

from collections.abc import Iterator

from stallscope.builder.runtime import Quirk
from stallscope.schedule.actions import is_blocking
from stallscope_sim.engine.result import CommandRecord, Result, Thing
from stallscope_sim.simulation import Simulation

_COMPETING = frozenset(Quirk) - {Quirk.FLUSH_WAITS, Quirk.PROGRESS_IN_CALLS, Quirk.MAP_WHOLE_BUFFER}


class Monotonicity:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._schedule = simulation, simulation.schedule
        self._contested: dict[Thing, None] = {}

    def watch(self, result: Result) -> None:
        """Only a run shows which commands compete for a kernel or a DMA engine."""
        latest: dict[Thing, CommandRecord] = {}
        for command in result.commands:
            if command.runs_on and command.start_us is not None:
                earlier = latest.get(command.runs_on, command)
                if earlier.queue != command.queue or (earlier.start_us or 0) > command.start_us:
                    self._contested[command.runs_on] = None
                latest[command.runs_on] = command

    def doubt_about_finishing(self) -> str | None:
        """Why depths that finish might not when deepened, if they might."""
        return next(self._about_finishing(), None)

    def doubt_about_cycles(self) -> str | None:
        return self.doubt_about_finishing() or next(self._about_cycles(), None)

    def _about_finishing(self) -> Iterator[str]:
        for site in self._schedule.sites:
            kernel = self._schedule.units[site.unit].kernel
            if site.op not in ("read", "write"):
                continue
            if not is_blocking(site.site):
                yield f"kernel {kernel.name} makes a non-blocking {site.op} of {site.target}"
            if kernel.ndrange and len(kernel.units) > 1:
                yield f"the work-groups of kernel {kernel.name} go to whichever unit is free"
            if Thing("kernel", kernel.name) in self._contested:
                yield f"launches of kernel {kernel.name} compete for their turn"
        hosts = self._simulation.program.hosts
        if len(hosts) > 1:
            yield "timing decides the order in which the host's threads act"
        if hosts and not _COMPETING.isdisjoint(self._simulation.runtime.quirks):
            yield "the driver's quirks make commands compete"

    def _about_cycles(self) -> Iterator[str]:
        for bank in range(len(self._schedule.memory.bank_bytes)):
            if len(self._schedule.accesses_to(bank)) > 1:
                yield f"several sites can share memory bank {bank}"
        for thing in self._contested:
            yield f"commands compete for {f'kernel {thing.name}' if thing.kind == 'kernel' else 'a DMA engine'}"
