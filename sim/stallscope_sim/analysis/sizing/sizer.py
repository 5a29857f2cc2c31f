"""Sizes a design: sets the goal, has it searched for, and says how much of the answer is proved."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import get_args

import numpy as np

from stallscope.builder import Design, finalize
from stallscope.design.errors import StallscopeError
from stallscope.design.spelling import no_such
from stallscope.frontend.python.signatures import checks_arguments
from stallscope.schedule import Schedule
from stallscope.toolchain.tools import find_verilator
from stallscope_sim.engine.activity import Activity
from stallscope_sim.engine.result import Verdict
from stallscope_sim.simulation import ENGINES, SEEDS, checked_depths, simulation_of

from .descent import ample_depths, descend, grow
from .memories import memories_of
from .monotonicity import Monotonicity
from .on_rtl import OnRtl
from .reasons import reasons_for, why_hopeless
from .result import STAND_INS, GoalName, Sizing, SizingInterrupted, TradeOff
from .search import Answer, search
from .space import Depths, space_of
from .trials import FINISHES, SAFE, Condition, Goal, Met, Missed, Trials
from .widening import between

# Jitter cannot skip ahead, so it is left to `check` where all seeds together would take more than some seconds.
_MOST_JITTER_EFFORT = 1_000_000_000
_SHARES, _MOST_TRADE_OFF_EFFORT = (0.75, 0.5, 0), 50_000_000
# An RTL engine cannot prove a livelock, so its run has to stop somewhere.
_SLOWEST_RTL, _RTL_START = 100, 1_000_000


@checks_arguments
def size(
    design: Design,
    *,
    goal: GoalName = "safe",
    slack: float = 1,
    depths: Mapping[str, int] | None = None,
    quirks: Sequence[str] = (),
    max_cycles: int | None = None,
    timing_only: bool = False,
    engine: str | None = None,
) -> Sizing:
    """Find the least depths that finish in strict order or, for the goal `rate`, also come within `slack` percent
    of the cycles with unbounded channels.

    `depths` pins channels or arrays by name. Host functions are called again in every run, with their output dropped.
    The answer for a design with RTL blocks is tried on `engine`, by default Verilator. With "model", it is not.
    """
    return Sizer(
        design,
        goal=goal,
        slack=slack,
        pins=checked_depths(depths),
        quirks=quirks,
        max_cycles=max_cycles,
        timing_only=timing_only,
        engine=engine,
    ).size()


def _known(depths: Mapping[str, int], schedule: Schedule) -> dict[str, int]:
    names = {name for plan in schedule.channels for name in (plan.channel.name, plan.channel.array)}
    return {name: depth for name, depth in depths.items() if name in names}


def _checked_engine(engine: str | None, *, has_blocks: bool) -> str:
    if engine not in (None, *ENGINES):
        raise StallscopeError(no_such("engine", str(engine), ENGINES))
    if not has_blocks and engine not in (None, "model"):
        raise StallscopeError("sizing uses an RTL engine only for blocks, and this design has none: name no engine")
    if has_blocks and engine is None:
        try:
            find_verilator()
        except StallscopeError as error:
            others = "Or give --engine cocotb-icarus, or --engine model to trust the stand-ins"
            raise StallscopeError(f"to try the depths on the RTL, {error.message}. {others}") from None
    return engine or ("verilator" if has_blocks else "model")


class Sizer:
    def __init__(
        self,
        design: Design,
        *,
        goal: GoalName,
        slack: float,
        pins: Mapping[str, int],
        quirks: Sequence[str],
        max_cycles: int | None,
        timing_only: bool,
        activity: Activity | None = None,
        verifies: bool = False,
        engine: str | None = None,
    ) -> None:
        """If it `verifies`, no depth goes below the declared one, so those of the answer that differ are at fault."""
        if goal not in get_args(GoalName):
            raise StallscopeError(no_such("goal", str(goal), get_args(GoalName)))
        if isinstance(slack, bool) or not isinstance(slack, int | float | np.number) or not 0 <= slack < math.inf:
            raise StallscopeError(f"the slack is {slack!r}; give a percentage from 0 up, such as 1")
        program = finalize(design)
        self._has_blocks = any(kernel.block for kernel in program.network.kernels)
        self._engine = _checked_engine(engine, has_blocks=self._has_blocks)
        values = bool(program.hosts) and not timing_only
        self._open = partial(simulation_of, program, depths=pins, quirks=quirks, values=values, activity=activity)
        self.simulation = self._open(max_cycles=max_cycles)
        self.simulation.prepare_reruns(lambda schedule: space_of(schedule, _known(pins, schedule), pinned=True).ceiling)
        self._name, self._slack = goal, Fraction(str(slack))
        schedule, self._verifies = self.simulation.schedule, verifies
        plans = schedule.channels
        self._declared = {plan.channel.name: plan.stated_depth if verifies else plan.channel.depth for plan in plans}
        self._space = space_of(schedule, self._declared) if verifies else space_of(schedule, pins, pinned=True)
        self._monotonicity = Monotonicity(self.simulation)
        self._trials = Trials(self.simulation, self._space, self._monotonicity.watch, self._note_met)
        self._goal: Goal = [SAFE]
        self._best: Met | None = None
        self._unbounded_cycles: int | None = None
        self._rtl_hang: Verdict | None = None
        self._fixed_bits = self._space.bits({each.channel.name: each.depth for each in plans if each.channel.is_fixed})
        """Of the channels that count an array's copies. No figure of the answer includes them."""

    def size(self) -> Sizing:
        try:
            sizing = replace(self._size(), declared=self._declared)
            if self._engine != "model" and sizing.depths is not None:
                return self._tried_on_rtl(sizing, dict(sizing.depths))
            if self._has_blocks:
                caveat = f"{STAND_INS}, so try the answer with `stallscope run`."
                return replace(sizing, note=f"{sizing.note} {caveat}")
            return sizing
        except KeyboardInterrupt:
            raise SizingInterrupted(replace(self._so_far(), declared=self._declared)) from None

    def hang_as_declared(self) -> Verdict | None:
        """For one that `verifies`."""
        outcome = self._trials.attempt([SAFE, FINISHES], self._space.floor)
        return outcome.verdict if isinstance(outcome, Missed) and outcome.hang else self._rtl_hang

    def _tried_on_rtl(self, sizing: Sizing, depths: Depths) -> Sizing:
        limit = self.simulation.max_cycles or _SLOWEST_RTL * (sizing.cycles or 0) + _RTL_START
        rtl = OnRtl(self._open(max_cycles=limit, keeps_blocks=True), self._engine, self._space)
        changed = {
            name: depth for name, depth in depths.items() if not self._verifies or depth > self._space.floor[name]
        }
        trial = rtl.attempt(changed, next((each.within for each in self._goal if each.within), None), self._slack)
        if trial.first.hang and not changed:
            self._rtl_hang = trial.first.verdict
        if not trial.miss:
            held = f"{STAND_INS}. With these depths the RTL met the goal too, in {trial.first.cycles:,} cycles."
            return replace(sizing, note=f"{sizing.note} {held}")
        note = f"{STAND_INS}, but with their depths the RTL {trial.miss}."
        remedy = "Give each stand-in its block's timing: `stallscope run` says where they differ."
        if trial.deeper is None:
            last = trial.last
            verdict = "loss" if last.verdict == "finished" else last.verdict
            note = f"{note} No depths were found for it. {remedy}"
            return Sizing(goal=self._name, verdict=verdict, declared=self._declared, note=note)
        reasons = {
            name: f"at depth {depths[name]:,} the RTL {trial.miss}, and with plenty of room it used {depth:,}"
            for name, depth in trial.deeper.items()
        }
        depths |= trial.deeper
        return Sizing(
            goal=self._name,
            verdict="finished",
            depths=depths,
            total_bits=self._space.bits(depths) - self._fixed_bits,
            memories=memories_of(self.simulation.schedule, depths),
            declared=self._declared,
            cycles=trial.last.cycles,
            reasons={**sizing.reasons, **reasons},
            note=f"{note} So these depths are what the RTL used, and less may do. {remedy}",
        )

    def _size(self) -> Sizing:
        trials = self._trials
        self.simulation.announce("Compiling, and trying deep channels")
        ample, outcome = ample_depths(trials, deeper_may_harm=bool(self._monotonicity.doubt_about_finishing()))
        if isinstance(outcome, Missed):
            return self._no_answer(outcome)
        unbounded = trials.attempt([FINISHES], self._space.ceiling)
        if isinstance(unbounded, Met):
            self._unbounded_cycles = unbounded.cycles

        if self._name == "safe":
            answer = self._search([SAFE], ample)
            # Strict order vouches for the pipelines only where timing steers nothing.
            if isinstance(answer, Answer) and self._first_miss([FINISHES], answer):
                answer = self._search([SAFE, FINISHES], ample)
        elif isinstance(unbounded, Missed):
            answer = unbounded
        else:
            in_time = Condition(strict=False, within=math.floor((unbounded.cycles or 0) * (1 + self._slack / 100)))
            ample = {name: max(ample[name], unbounded.used[name]) for name in ample}
            answer = self._search([in_time, SAFE], ample)
        if isinstance(answer, Missed):
            return self._no_answer(answer)
        if not self.simulation.has_non_blocking_sites:
            return self._sized(answer)
        answer, found = self._under_jitter(answer, ample)
        return self._sized(answer, f" Non-blocking accesses steer this design. {found}")

    def _search(self, goal: Goal, start: Depths) -> Answer | Missed:
        self._goal, self._best = goal, None
        if self._verifies and self._is_met_as_built(goal):
            return Answer(self._space.floor, {}, self._space.bits(self._space.floor))
        ample, outcome = grow(self._trials, goal, start)
        return outcome if isinstance(outcome, Missed) else search(self._trials, goal, ample, self.simulation.announce)

    def _is_met_as_built(self, goal: Goal) -> bool:
        """A pipelined run has the channels that a compiler deepens, and strict order has not."""
        built = {plan.channel.name: plan.depth for plan in self.simulation.schedule.channels}
        outcomes = (self._trials.attempt([each], self._space.floor if each.strict else built) for each in goal)
        return all(isinstance(each, Met) for each in outcomes)

    def _first_miss(self, conditions: Sequence[Condition], answer: Answer) -> Missed | None:
        """A run that the user's limit on cycles stopped does not count."""
        outcomes = (self._trials.attempt([condition], answer.depths) for condition in conditions)
        return next((each for each in outcomes if isinstance(each, Missed) and not each.undecided), None)

    def _under_jitter(self, answer: Answer, ample: Depths) -> tuple[Answer, str]:
        """Adds each jitter under which the answer fails to the goal, and searches again. Also says how that went."""
        untried = "Another timing may hang: run check with these depths."
        cycles = self._cycles(answer)
        if cycles is None or len(SEEDS) * self._trials.effort_of(cycles) > _MOST_JITTER_EFFORT:
            return answer, untried
        jitters = [Condition(strict=False, seed=seed) for seed in SEEDS]
        while True:
            self.simulation.announce("Trying other timings")
            if not (missed := self._first_miss(jitters, answer)):
                break
            goal = self._goal
            deeper = self._search([*goal, missed.condition], ample)
            if isinstance(deeper, Missed):
                self._goal = goal
                return answer, f"It fails{missed.condition.timing}, and deeper channels do not help: run check."
            answer = deeper
        if isinstance(self._trials.attempt(jitters, answer.depths), Missed):
            return answer, untried
        return answer, f"It also finished under {len(SEEDS)} seeded jitters, which is evidence and no proof."

    def _cycles(self, answer: Answer) -> int | None:
        """Of the pipelined run. For the goal `rate` that has been made already."""
        timed = [condition for condition in self._goal if condition.within is not None]
        outcome = self._trials.attempt(timed or [FINISHES], answer.depths)
        return outcome.cycles if isinstance(outcome, Met) else None

    def _sized(self, answer: Answer, remark: str = "") -> Sizing:
        bits = self._space.bits(answer.depths)
        optimal, note = self._proof(answer, bits)
        return Sizing(
            goal=self._name,
            verdict="finished",
            depths=answer.depths,
            optimal=optimal,
            total_bits=bits - self._fixed_bits,
            lower_bound_bits=self._lower_bound(answer, bits) - self._fixed_bits,
            memories=memories_of(self.simulation.schedule, answer.depths),
            trade_offs=tuple(self._trade_offs(answer)) if self._name == "rate" and not self._verifies else (),
            cycles=self._cycles(answer),
            unbounded_cycles=self._unbounded_cycles,
            reasons=reasons_for(answer, self.simulation.schedule, self._space),
            note=note + remark,
        )

    def _lower_bound(self, answer: Answer, bits: int) -> int:
        if bits >= answer.least_bits and not any(map(self._doubt, self._goal)):
            return answer.least_bits
        return self._space.bits(self._trials.necessary_depths())

    def _trade_offs(self, answer: Answer) -> Iterator[TradeOff]:
        """On the way from the least safe depths to the answer."""
        trials, schedule = self._trials, self.simulation.schedule
        safe, fastest = trials.necessary_depths(), self._cycles(answer) or 0
        if self.simulation.has_non_blocking_sites:
            return
        if isinstance(trials.attempt([SAFE], safe), Missed):
            safe = descend(trials, [SAFE], answer.depths, safe)
        points = {
            self._space.bits(depths): depths for depths in (between(safe, answer.depths, each) for each in _SHARES)
        }
        worth_running = Condition(strict=False, within=max(2 * fastest, _MOST_TRADE_OFF_EFFORT // trials.effort_of(1)))
        for bits, depths in points.items():
            outcome = trials.attempt([worth_running], depths)
            if isinstance(outcome, Met) and outcome.cycles and outcome.cycles > fastest:
                yield TradeOff(bits - self._fixed_bits, memories_of(schedule, depths), outcome.cycles, depths)

    def _proof(self, answer: Answer, bits: int) -> tuple[bool, str]:
        doubts = [doubt for condition in self._goal if (doubt := self._doubt(condition))]
        if answer.depths == self._space.floor or (bits == answer.least_bits and not doubts):
            return True, "No depths with fewer bits meet the goal."
        least = answer.least_bits - self._fixed_bits
        if not answer.is_settled:
            return False, f"The design is too large for a full search. It takes at least {least:,} bits."
        if bits < answer.least_bits:
            doubts.append("here a shallower channel did better than a deeper one")
        rest = doubts[0] if doubts else f"the search gave up, having proved that it takes {least:,} or more"
        return False, f"No single depth can be lowered, but other depths may take fewer bits: {rest}."

    def _doubt(self, condition: Condition) -> str | None:
        known = self._monotonicity
        may_lose = not condition.strict and any(plan.is_lossy for plan in self.simulation.schedule.channels)
        is_timed = may_lose or condition.within is not None
        if doubt := known.doubt_about_cycles() if is_timed else known.doubt_about_finishing():
            return f"{doubt}, so deeper is not always better"
        for miss in self._trials.inconclusive:
            if miss.condition == condition:
                return "some runs ended in an error" if miss.error else "some runs reached the limit on cycles"
        return None

    def _no_answer(self, missed: Missed) -> Sizing:
        if missed.error:
            raise missed.error
        if missed.undecided:
            order = " in strict order, which takes more cycles than a pipelined run" if missed.condition.strict else ""
            note = f"The limit of {self.simulation.max_cycles:,} cycles stopped a run with deep channels{order}."
            return Sizing(goal=self._name, verdict="limit", note=note)
        note = why_hopeless(missed, self._space)
        return Sizing(goal=self._name, verdict="loss" if missed.losing else missed.verdict, note=note)

    def _so_far(self) -> Sizing:
        if self._best is None:
            return Sizing(goal=self._name, verdict="limit", note="Interrupted before any depths met the goal.")
        return Sizing(
            goal=self._name,
            verdict="limit",
            depths=self._best.used,
            total_bits=self._space.bits(self._best.used) - self._fixed_bits,
            cycles=self._best.cycles,
            unbounded_cycles=self._unbounded_cycles,
            reasons=dict.fromkeys(self._best.used, "its peak fill in the best run so far"),
            note="Interrupted. These depths meet the goal, but may be far from the least.",
        )

    def _note_met(self, goal: Goal, met: Met) -> None:
        """Keeps the best depths so far, for Ctrl-C."""
        is_whole_goal = goal == self._goal and (self._name == "safe" or len(goal) > 1)
        if is_whole_goal and (self._best is None or self._space.bits(met.used) < self._space.bits(self._best.used)):
            self._best = met
