"""Tries on the RTL the depths that stand-ins gave, and deepens them if they miss the goal there.

Each run is a new build, so there is no search. A channel in the way gets plenty of room, and then its peak fill.
"""

from dataclasses import dataclass, field
from fractions import Fraction

from stallscope_sim.engine.result import Result
from stallscope_sim.engine.wording import counted, listed_briefly
from stallscope_sim.simulation import Simulation

from .evidence import Evidence
from .space import Depths, Space

_MOST_RETRIES = 3
_AMPLE_WORDS, _AMPLE_BITS = 1 << 16, 1 << 29


@dataclass(frozen=True)
class Trial:
    first: Result
    """The run with the stand-ins' depths."""
    last: Result
    """The run that `deeper` would give or, if that is None, the one with the most room."""
    miss: str = ""
    """How the first run missed the goal, if it did."""
    deeper: Depths | None = field(default_factory=dict)
    """The channels that need more. None if no depths were found."""


class OnRtl:
    def __init__(self, simulation: Simulation, engine: str, space: Space) -> None:
        """The `simulation` keeps its blocks."""
        self._simulation, self._engine, self._space = simulation, engine, space
        self._evidence = Evidence(simulation.schedule)

    def attempt(self, depths: Depths, within: int | None, slack: Fraction) -> Trial:
        """Channels not in `depths` stay as they are built. `within` is the stand-ins' goal in cycles, if any."""
        first = last = self._run(depths)
        roomy: Depths = {}
        for _ in range(_MOST_RETRIES):
            if not (_failure(last) and (more := self._room(last, self._in_the_way(last)))):
                break
            roomy |= more
            last = self._run(depths | roomy)
        if _failure(last):
            return Trial(first, last, _failure(first), None)
        miss = _failure(first)
        # A block may just be slower than its stand-in. Only a run with more room shows whether a depth is to blame.
        if within is not None and last.cycles > within:
            more = self._room(last, list(self._space.floor)) if self._room(last, self._evidence.refusing(last)) else {}
            best = self._run(depths | roomy | more) if more else last
            if not _failure(best) and last.cycles > best.cycles * (1 + slack / 100):
                miss = miss or f"takes {first.cycles:,} cycles, where deeper channels give {best.cycles:,}"
                last = best
        used = self._evidence.used(last) if miss else {}
        deeper = {each.name: used[each.name] for each in first.channels if used.get(each.name, 0) > each.depth}
        return Trial(first, last, miss, deeper or (None if miss else {}))

    def _run(self, depths: Depths) -> Result:
        self._simulation.announce("Trying the depths on the RTL")
        return self._simulation.rerun_on(self._engine, depths)

    def _in_the_way(self, result: Result) -> list[str]:
        if result.verdict == "limit":
            return []
        return [each.name for each in result.channels if each.dropped] or self._evidence.blocking(result)

    def _room(self, result: Result, names: list[str]) -> Depths:
        space = self._space
        ample = {name: min(space.ceiling[name], _AMPLE_WORDS, _AMPLE_BITS // space.widths[name]) for name in names}
        return {each.name: ample[each.name] for each in result.channels if ample.get(each.name, 0) > each.depth}


def _failure(result: Result) -> str:
    """Words that follow "the RTL", or none."""
    if result.verdict == "limit":
        return f"has not finished after {counted(result.cycles, 'cycle')}"
    if losing := [each for each in result.channels if each.dropped]:
        words = counted(sum(each.dropped for each in losing), "word")
        return f"loses {words} at {listed_briefly([each.name for each in losing])}"
    return "hangs" if result.hang else ""
