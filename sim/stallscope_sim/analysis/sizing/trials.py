"""Re-runs a design to see whether some depths meet a goal, and never runs the same trial twice."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from stallscope.design.errors import StallscopeError
from stallscope_sim.engine.result import Hang, Result, Verdict
from stallscope_sim.simulation import Simulation

from .evidence import Evidence
from .monotonicity import Monotonicity
from .space import Depths, Space

if TYPE_CHECKING:
    from stallscope_sim.model.deepening import Shortage

MANY_CHANNELS = 24
# Effort is counted in cycles of one site, not in seconds, so that an answer does not depend on the machine.
_SET_UP_CYCLES, _SET_UP_SITES, _EFFORT_OF_A_COMMAND = 5_000, 10, 20_000


@dataclass(frozen=True)
class Condition:
    """The design finishes and loses no word: in strict order or pipelined, and perhaps in time or under a jitter."""

    strict: bool
    within: int | None = None
    seed: int | None = None

    @property
    def timing(self) -> str:
        """Words that follow "hangs" or "fails"."""
        if self.seed is not None:
            return f" under the jitter of --seed {self.seed}"
        return " in strict order" if self.strict else ""


SAFE, FINISHES = Condition(strict=True), Condition(strict=False)
Goal = Sequence[Condition]


@dataclass(frozen=True)
class Met:
    """The depths tried meet the goal."""

    used: Depths
    """No deeper than those tried, and giving the very same runs."""
    cycles: int | None
    """Of the pipelined run without jitter, if there was one."""


@dataclass(frozen=True)
class Missed:
    """The depths tried fail this condition of the goal."""

    condition: Condition
    verdict: Verdict
    suspects: Depths
    """The channels that were in the way, with their depths. Unless one of these is deeper, no other can help."""
    hang: Hang | None = None
    error: StallscopeError | None = None
    undecided: bool = False
    """The user's limit on cycles stopped the run."""
    starving: Sequence[str] = ()
    """The suspects whose readers waited longer for another channel."""
    losing: Sequence[str] = ()
    """The inputs that lost words."""


Outcome = Met | Missed


class _BudgetSpent(Exception):
    pass


@dataclass
class Trials:
    simulation: Simulation
    space: Space
    on_run: Callable[[Result], None] = lambda result: None
    on_met: Callable[[Goal, Met], None] = lambda goal, met: None
    effort: int = 0
    inconclusive: list[Missed] = field(default_factory=list)
    """The misses that prove nothing about other depths."""

    def __post_init__(self) -> None:
        self._evidence = Evidence(self.simulation.schedule)
        self._known: dict[tuple[Condition, tuple[int, ...]], Outcome] = {}
        self._most_effort = math.inf
        self._necessary: Depths = {}
        """In strict order, whatever the other depths are."""

    @property
    def is_large(self) -> bool:
        """It has too many channels to give each some runs of its own."""
        return len(self.space.floor) >= MANY_CHANNELS

    def necessary_depths(self) -> Depths:
        """Those that one run proves to be needed in strict order. They are often enough, too."""
        simulation, shortages = self.simulation, list["Shortage"]()
        if self.is_large and not self._necessary and not Monotonicity(simulation).doubt_about_finishing():
            with suppress(StallscopeError):
                result = simulation.rerun_deepening(self.space.floor, self.space.ceiling, shortages.append)
                ends = [not result._never_ends(unit.kernel) for unit in simulation.schedule.units]
                for channel, depth, ring in shortages:
                    if sum(site.op == "write" for site in ring) == 1 and all(ends[site.unit] for site in ring):
                        self._necessary[channel] = depth
            self._necessary = self.space.floor | self._necessary
        return self.space.floor | self._necessary

    @contextmanager
    def limited_to(self, effort: int) -> Iterator[None]:
        """Abandons the `with` block at the first new run after this much effort has been spent in it."""
        self._most_effort = self.effort + effort
        try:
            with suppress(_BudgetSpent):
                yield
        finally:
            self._most_effort = math.inf

    def effort_of(self, cycles: int) -> int:
        return (len(self.simulation.schedule.sites) + _SET_UP_SITES) * cycles

    def effort_of_run(self, cycles: int) -> int:
        return self.effort_of(cycles + _SET_UP_CYCLES)

    def attempt(self, goal: Goal, depths: Depths) -> Outcome:
        used, cycles = self.space.floor, None
        for condition in goal:
            key = (condition, tuple(depths[name] for name in used))
            if key not in self._known:
                self._known[key] = self._run(condition, depths)
            outcome = self._known[key]
            if isinstance(outcome, Missed):
                return outcome
            used = {name: max(depth, outcome.used[name]) for name, depth in used.items()}
            if not condition.strict and condition.seed is None:
                cycles = outcome.cycles
        met = Met(used, cycles)
        self.on_met(goal, met)
        return met

    def _run(self, condition: Condition, depths: Depths) -> Outcome:
        if condition.strict and (short := [name for name, depth in self._necessary.items() if depths[name] < depth]):
            return Missed(condition, "deadlock", {short[0]: depths[short[0]]})
        if self.effort >= self._most_effort:
            raise _BudgetSpent
        self.effort += self.effort_of(_SET_UP_CYCLES)
        cut_off = None if condition.within is None else condition.within + 1
        try:
            result = self.simulation.rerun(depths, strict=condition.strict, seed=condition.seed, max_cycles=cut_off)
        except StallscopeError as error:
            # A design that drops what does not fit may fail its host's assertions at some depths only.
            self.inconclusive.append(Missed(condition, "limit", dict(depths), error=error))
            return self.inconclusive[-1]
        self.effort += self.effort_of(result.cycles) + len(result.commands) * _EFFORT_OF_A_COMMAND
        self.on_run(result)

        is_late = cut_off is not None and result.cycles >= cut_off
        losing = [channel.name for channel in result.channels if channel.dropped]
        if result.verdict == "finished" and not is_late and not losing:
            return Met(self._evidence.used(result), result.cycles)
        suspects = {name: depths[name] for name in self._evidence.blocking(result)}
        missed = Missed(
            condition,
            result.verdict,
            suspects,
            result.hang,
            undecided=result.verdict == "limit" and not is_late and not losing,
            starving=self._evidence.starving(result, suspects),
            losing=losing,
        )
        if missed.undecided:
            self.inconclusive.append(missed)
        return missed
