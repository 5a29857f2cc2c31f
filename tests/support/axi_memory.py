"""The slave behind an AXI4 master, for Amaranth's simulator. It takes every liberty with order that AXI4 allows."""

from collections import deque
from dataclasses import dataclass

_DECERR = 3


@dataclass
class _Beat:
    address: int
    is_last: bool
    acts: int
    """The cycle in which the memory is read or written."""
    due: int
    data: int = 0
    strobes: int = 0


class AxiMemory:
    """Holds `image` from address `base` on, and answers DECERR elsewhere. Call `drive` and `accept` before each tick.

    With `dice`, each channel pauses, and each access acts either at once or just before its answer, which takes up to
    `latency` cycles. Without, all answers take exactly that. `bursts` lists each channel's (address, words).
    """

    def __init__(self, axi, image, *, latency, dice=None, base=0):
        self.image, self.bursts = bytearray(image), {"ar": [], "aw": []}
        self._axi, self._latency, self._dice, self._base, self._size = axi, latency, dice, base, len(axi.wstrb)
        self._now, self._shown, self._write_failed = 0, {"r": False, "b": False}, False
        self._addresses, self._written = deque(), deque()
        self._waiting, self._done = ({"r": deque(), "b": deque()} for _ in range(2))

    def drive(self, ctx):
        axi = self._axi
        self._now += 1
        for channel, waiting in self._waiting.items():
            while waiting and waiting[0].acts <= self._now:
                self._act(channel, waiting.popleft())
        for ready in (axi.arready, axi.awready, axi.wready):
            ctx.set(ready, self._is_willing())
        for channel, done in self._done.items():
            self._shown[channel] = shows = bool(done) and done[0][0].due <= self._now and self._is_willing()
            ctx.set(getattr(axi, f"{channel}valid"), shows)
            ctx.set(getattr(axi, f"{channel}resp"), _DECERR * (done[0][1] if shows else 1))
        if self._shown["r"]:
            ctx.set(axi.rdata, self._done["r"][0][0].data)
            ctx.set(axi.rlast, self._done["r"][0][0].is_last)

    def accept(self, ctx):
        axi = self._axi
        for channel in (channel for channel, shown in self._shown.items() if shown):
            assert ctx.get(getattr(axi, f"{channel}ready")), "the master has blocked the bus"
            self._done[channel].popleft()
        for address, is_last in self._burst(ctx, "ar"):
            self._waiting["r"].append(_Beat(address, is_last, *self._times()))
        self._addresses += self._burst(ctx, "aw")
        if ctx.get(axi.wvalid) and ctx.get(axi.wready):
            self._written.append((ctx.get(axi.wlast), ctx.get(axi.wdata), ctx.get(axi.wstrb)))
        while self._addresses and self._written:
            (address, is_last), (wlast, *word) = self._addresses.popleft(), self._written.popleft()
            assert wlast == is_last
            self._waiting["b"].append(_Beat(address, is_last, *self._times(), *word))

    def _burst(self, ctx, channel):
        def wire(name):
            return ctx.get(getattr(self._axi, channel + name))

        if not (wire("valid") and wire("ready")):
            return []
        address, words = wire("addr"), wire("len") + 1
        assert (1 << wire("size"), wire("burst"), address % self._size) == (self._size, 1, 0)
        assert address % 4096 + words * self._size <= 4096
        self.bursts[channel].append((address, words))
        return [(address + n * self._size, n == words - 1) for n in range(words)]

    def _act(self, channel, beat):
        start = beat.address - self._base
        fails = not 0 <= start < len(self.image)
        if channel == "r":
            beat.data = 0 if fails else int.from_bytes(self.image[start : start + self._size], "little")
            self._done["r"].append((beat, fails))
            return
        for offset, byte in enumerate(beat.data.to_bytes(self._size, "little")):
            if beat.strobes >> offset & 1 and not fails:
                self.image[start + offset] = byte
        self._write_failed |= fails
        if beat.is_last:
            self._done["b"].append((beat, self._write_failed))
            self._write_failed = False

    def _times(self):
        if not self._dice:
            return self._now + self._latency, self._now + self._latency
        due = self._now + self._dice.choice([1, 2, self._dice.randint(1, self._latency)])
        return self._dice.choice([self._now, due]), due

    def _is_willing(self):
        return not self._dice or self._dice.random() < 0.7
