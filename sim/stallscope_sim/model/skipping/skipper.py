"""Takes a run forward, by steps where it must and by jumps where it can."""

from ..budget import PROBE_COST
from ..emit.numbers import FURTHEST, NEVER
from ..livelock import LivelockWatcher
from .island_jumps import plan_island_jump
from .jumps import Jump, RouteJump
from .routes import Repeat
from .run import Run
from .seeker import PeriodSeeker

_PATIENCE = 16
"""After the islands were tried in vain, the run goes on for this many times as long as that took."""


class Skipper:
    def __init__(self, run: Run, watcher: LivelockWatcher) -> None:
        self._run, self._stepper, self._watcher = run, run.stepper, watcher
        self._intervals = run.sampling_intervals()
        self.restart()

    def restart(self) -> None:
        """Forgets what it has found. Call it when anything but the generated code has changed the state."""
        budget = self._run.budget
        self._seeker = PeriodSeeker(self._run, budget.least_gain, self._intervals)
        self._jump: Jump | None = None
        self._island_cycles, self._tries_islands_at = budget.islands_after, self._effort + budget.islands_after

    def go_on(self, limit: int) -> None:
        """Runs towards cycle `limit` for some milliseconds."""
        if self._jump:
            self._follow(self._jump, limit)
        elif self._stepper.program.topology.islands > 1 and self._effort >= self._tries_islands_at:
            self._try_islands()
        else:
            _, self._jump = self._seeker.seek(limit, self._watcher.run)

    def _follow(self, jump: Jump, limit: int) -> None:
        run, stepper, watcher, until = self._run, self._stepper, self._watcher, min(limit, jump.ends)
        if watcher.is_on and isinstance(jump, RouteJump) and jump.ends >= FURTHEST and self._livelocks(jump, until):
            watcher.has_found = True
            return
        if until - stepper.now > jump.cost or until == jump.ends:
            stepper.sample(until)
            jump.travel(run, until)
        else:
            stepper.run(until, NEVER, records=True)
        if stepper.now == jump.ends:
            self._jump = None
            if isinstance(jump, RouteJump):
                self._seeker.arrive(jump)
            else:
                self.restart()

    def _livelocks(self, jump: RouteJump, until: int) -> bool:
        """Whether an endless jump is a livelock. If so, it runs one period, to show what the sites do in it."""
        run, watcher, now, repeat = self._run, self._watcher, self._stepper.now, jump.route[0]
        assert isinstance(repeat, Repeat)
        period, here = repeat.loop.cycles, run.snapshots.take()
        if now + period > until:
            return False
        # A counter that wraps unnoticed is back where it was after a power of two periods.
        periods = 1 << ((jump.ends - now) // period).bit_length() - 1
        repeats = watcher.repeats_after(lambda: jump.travel(run, now + periods * period))
        run.snapshots.restore(here)
        if repeats:
            watcher.mark()
            jump.travel(run, now + period)
        return repeats

    @property
    def _effort(self) -> int:
        """The time spent so far, in plain cycles."""
        return self._stepper.stepped + PROBE_COST * self._seeker.work

    def _try_islands(self) -> None:
        before = self._stepper.stepped
        jump = plan_island_jump(self._run, self._island_cycles)
        spent = self._stepper.stepped - before
        if jump and jump.ends - jump.began > spent:
            self._jump = jump
        else:
            self._island_cycles *= 2
            self._tries_islands_at = self._effort + _PATIENCE * (spent + 1)
