"""Fair choice among requests."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.arguments import whole_number


class RoundRobin(wiring.Component):
    """Grants the first request after the one that it granted last, or from 0 on after a reset or a `restart`.

    Capacity: none; a request must stay until it is granted. Latency: none.
    Rate: one grant in every cycle that has a request.
    Combinational path: `requests` to `grants`.
    """

    requests: Signal
    grants: Signal
    restart: Signal

    def __init__(self, count: int) -> None:
        whole_number("RoundRobin count", count, least=1)
        super().__init__({"requests": In(count), "grants": Out(count), "restart": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        preferred, candidates = Signal.like(self.requests), Signal.like(self.requests)
        m.d.comb += [
            candidates.eq(Mux(self.requests & preferred, self.requests & preferred, self.requests)),
            self.grants.eq(candidates & -candidates),
        ]
        with m.If(self.restart):
            m.d.sync += preferred.eq(0)
        with m.Elif(self.requests.any()):
            m.d.sync += preferred.eq(-self.grants << 1)
        return m
