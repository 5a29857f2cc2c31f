"""After a cycle in which nothing moved: how long nothing will."""

from .code import NEVER, Code, Number


class Rest:
    """Every part names the cycles at which its timers run out. A pipeline that coasts through an empty loop does move,
    but in a way that can be skipped by whole periods, so a second bound is kept that leaves its own timers out."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self.until, self.coasting_until, self.period = code.wire(64), code.wire(64), code.wire(64)
        self.anything_coasts = code.wire()

    def begin(self) -> None:
        self.until.set(NEVER)
        self.coasting_until.set(NEVER)
        self.period.set(1)

    def timer(self, ends: Number, running: Number | None = None, *, coasts: Number | None = None) -> None:
        """Something may move in cycle `ends`."""
        runs = ends > self._code.now if running is None else running & (ends > self._code.now)
        ends = runs.choose(ends, NEVER)
        self.until.set(self.until.get().at_most(ends))
        ends = ends if coasts is None else (~coasts).choose(ends, NEVER)
        self.coasting_until.set(self.coasting_until.get().at_most(ends))

    def coast(self, ends: Number, period: int) -> None:
        self.anything_coasts.set(1)
        self.coasting_until.set(self.coasting_until.get().at_most(ends))
        common = self.period.get()
        multiple = (common < NEVER // period).choose(common * period, NEVER)
        self.period.set((common % period).equals(0).choose(common, multiple))
