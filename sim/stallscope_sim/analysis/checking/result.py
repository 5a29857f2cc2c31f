"""What a check found. Fields are named as in the JSON, which `docs/check.md` describes."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from stallscope.design.errors import Notice
from stallscope_sim.engine.result import Hang

CheckVerdict: TypeAlias = Literal["safe", "fragile", "timing-dependent", "deadlock", "livelock", "limit"]


@dataclass(frozen=True, slots=True)
class CheckResult:
    verdict: CheckVerdict
    hang: Hang | None
    """For `fragile`, the hang in strict order."""
    warnings: tuple[Notice, ...]
    compiler: str
    quirk_hangs: tuple[Notice, ...] = ()
    """The code of each is a quirk, and its line that of the call to change."""
    _stalls_whole: bool = field(default=False, repr=False, metadata={"json": False})
    """Some pipeline does, so `safe` does not hold for all latencies."""
    _has_lossy_inputs: bool = field(default=False, repr=False, metadata={"json": False})

    @property
    def hangs_under(self) -> tuple[str, ...]:
        return tuple(notice.code for notice in self.quirk_hangs)


class CheckInterrupted(KeyboardInterrupt):
    """Ctrl-C ended a check. `result` has the hang if one had been found, and else the verdict `limit`."""

    def __init__(self, result: CheckResult) -> None:
        super().__init__()
        self.result = result
