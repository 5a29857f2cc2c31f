"""Looks for periods as a run goes on, and jumps over those that can be proved."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..emit.numbers import FURTHEST
from .jumps import RouteJump
from .periods import Landings, Sampler, Trace
from .proof import Proof
from .routes import Move, Repeat, Steps, cost_of, extend, stepped_by
from .run import Run
from .snapshots import Snapshot

_LEAST_PERIODS = 4
_LONGEST_TRACE = 1 << 23


@dataclass
class _Guess:
    """A guess that the cycles from `began` to `ends` are a period. `route` records the way through them."""

    start: Snapshot
    began: int
    ends: int
    is_traced: bool
    """It comes from the trace, and not from a sampler or the landings."""
    route: list[Move] = field(default_factory=list)


class PeriodSeeker:
    """Guesses a period, lets the run go through it once, and then asks for a proof that it repeats."""

    def __init__(self, run: Run, wait: int, intervals: Iterable[int]) -> None:
        """It starts tracing after `wait` plain cycles. `intervals` are those of its samplers."""
        self._run, self._stepper, self._budget = run, run.stepper, run.budget
        self._guesses: list[_Guess] = []
        self._landings = Landings()
        self._intervals = list(intervals)
        self._samplers = self._new_samplers()
        self._trace: Trace | None = None
        self._wait, self._wanted_credit = wait, 0
        self.work = 0
        """What it has spent of the budget."""

    def seek(self, limit: int, step: Callable[[int, int], int]) -> tuple[Steps, RouteJump | None]:
        """Runs towards cycle `limit` for some milliseconds, on the probe or by `step`, which is like `Stepper.run`.

        Returns the way that it went, and any jump that can be taken from there. Call `arrive` at that jump's end.
        """
        stepper, budget = self._stepper, self._budget
        until = min([limit, *(guess.ends for guess in self._guesses), *(sampler.due for sampler in self._samplers)])
        began = stepper.now
        wait = max(self._wait, budget.cycles_to_earn(self._wanted_credit))
        if self._trace is None and wait <= 0 and began < FURTHEST:
            self._trace = Trace(budget.first_look)
        if self._trace is None:
            cost = step(until, max(wait, budget.least_gain))
            self._wait -= cost
            budget.earn(cost)
        else:
            cost = self._record(self._trace, until)
        steps = Steps(stepper.now - began, cost)
        if stepper.wants_python:
            self._guesses, self._samplers = [], self._new_samplers()
        for guess in self._guesses:
            extend(guess.route, [steps])
        for sampler in self._samplers:
            if sampler.due == stepper.now and (period := sampler.sample(self._run.snapshots.checksum())):
                self._guess(period, is_traced=False)
        return steps, self._settle_guesses()

    def arrive(self, jump: RouteJump) -> None:
        now = self._stepper.now
        self._guesses = [guess for guess in self._guesses if guess.ends >= now]
        for guess in self._guesses:
            extend(guess.route, jump.route)
        self._landings.add(now, self._run.snapshots.checksum())
        for period in self._landings.periods():
            self._guess(period, is_traced=False)
        self._samplers = self._new_samplers()

    def _new_samplers(self) -> list[Sampler]:
        return [Sampler(interval, self._stepper.now) for interval in self._intervals]

    def _record(self, trace: Trace, until: int) -> int:
        """Runs on the probe, and returns the cycles stepped. If that meets an event, it is undone and tracing stops."""
        run, began = self._run, self._stepper.now
        if until == began:
            return 0
        start, is_guessing = run.snapshots.take(), any(guess.is_traced for guess in self._guesses)
        log = run.probe.run(until, None if is_guessing else max(trace.next_look - len(trace), 1))
        if log is None:
            run.snapshots.restore(start)
            self._spend(self._budget.overhead + run.probe.stepped)
            self._stop_tracing(0)
            return 0
        trace.add(log, began)
        self._stepper.stepped += len(log.cycles)
        self._spend(len(log.cycles))
        return len(log.cycles)

    def _look(self, trace: Trace) -> None:
        self._spend(self._budget.overhead)
        if period := trace.period():
            self._guess(period, is_traced=True)
        elif trace.next_look - len(trace) > self._budget.credit or len(trace) > _LONGEST_TRACE:
            self._stop_tracing(2 * len(trace))

    def _guess(self, period: int, *, is_traced: bool) -> None:
        now = self._stepper.now
        if all(guess.ends - guess.began != period for guess in self._guesses):
            self._guesses.append(_Guess(self._run.snapshots.take(), now, now + period, is_traced))

    def _stop_tracing(self, wanted_credit: int) -> None:
        """Until the budget has so much credit again."""
        self._trace, self._wait, self._wanted_credit = None, self._budget.least_gain, wanted_credit
        self._guesses = [guess for guess in self._guesses if not guess.is_traced]

    def _settle_guesses(self) -> RouteJump | None:
        """Tries to prove the guesses whose period ends now. The oldest goes first, as it is the outermost loop."""
        now = self._stepper.now
        due = [guess for guess in self._guesses if guess.ends == now]
        self._guesses = [guess for guess in self._guesses if guess.ends > now]
        for guess in due:
            if proof := self._prove(guess):
                return self._jump_of(proof)
        trace = self._trace
        if trace is not None and not any(guess.is_traced for guess in self._guesses):
            if self._budget.credit < 0:
                self._stop_tracing(2 * len(trace))
            elif len(trace) >= trace.next_look:
                self._look(trace)
        return None

    def _prove(self, guess: _Guess) -> Proof | None:
        """A guess is likely enough to be right that one proof may overdraw the budget."""
        budget, cost = self._budget, cost_of(guess.route)
        if budget.credit < -cost:
            return None
        # A jump starts the search anew, so it must also be worth the trace that it throws away.
        work = cost + len(self._trace or ()) * guess.is_traced
        least_periods = max(_LEAST_PERIODS, budget.least_saving(work) // stepped_by(guess.route))
        proof = self._run.prover.prove(guess.start, guess.route, least_periods)
        self._spend(budget.overhead + self._run.prover.stepped)
        return proof

    def _jump_of(self, proof: Proof) -> RouteJump | None:
        now, loop = self._stepper.now, proof.loop
        periods = min(proof.periods - 1, (2 * FURTHEST - now) // loop.cycles - 1)
        if periods < 2:
            return None
        self._budget.saved(periods * loop.stepped)
        self._trace, self._wait, self._wanted_credit = None, 0, 0
        self._guesses = [guess for guess in self._guesses if not guess.is_traced]
        # Stopping just where the path changes makes the landing the same in each trip of an outer loop.
        tail = [Steps(proof.tail, min(proof.tail, loop.stepped))] if proof.tail and periods == proof.periods - 1 else []
        return RouteJump(self._run.snapshots.take(), now, [Repeat(loop, periods), *tail])

    def _spend(self, work: int) -> None:
        self.work += work
        self._budget.spend(work)
