"""Counts transfers and stalls from a channel's handshake wires, independently of the gateware's counters."""

from dataclasses import dataclass, field


@dataclass
class End:
    """The writer's or the reader's side of a channel."""

    transfers: int = 0
    stalled: int = 0
    first_cycle: int = 0
    last_cycle: int = 0
    waiting: bool = False
    stalled_between: int = 0
    """The stalls between the first transfer and the last."""
    _stalled_before: int = 0

    def count(self, cycle: int, asked: bool, granted: bool) -> None:
        self.waiting = asked and not granted
        self.stalled += self.waiting
        if asked and granted:
            if not self.transfers:
                self.first_cycle, self._stalled_before = cycle, self.stalled
            self.transfers += 1
            self.last_cycle, self.stalled_between = cycle, self.stalled - self._stalled_before

    # Shares of the time from the first transfer to the last, so that a short run gives a long one's figures.

    @property
    def occupancy_pct(self) -> float:
        return 100 * self.transfers / (self.last_cycle - self.first_cycle + 1)

    @property
    def stall_pct(self) -> float:
        return 100 * self.stalled_between / (self.last_cycle - self.first_cycle + 1)


@dataclass
class Tally:
    write: End = field(default_factory=End)
    read: End = field(default_factory=End)
    max_fill: int = 0
    fill_sum: int = 0

    @property
    def fill(self) -> int:
        return self.write.transfers - self.read.transfers

    def count(self, cycle: int, wires: int) -> None:
        """`wires` has i.valid, i.ready, o.valid and o.ready, from the lowest bit up."""
        i_valid, i_ready, o_valid, o_ready = (bool(wires >> bit & 1) for bit in range(4))
        self.fill_sum += self.fill
        self.write.count(cycle, asked=i_valid, granted=i_ready)
        self.read.count(cycle, asked=o_ready, granted=o_valid)
        self.max_fill = max(self.max_fill, self.fill)
