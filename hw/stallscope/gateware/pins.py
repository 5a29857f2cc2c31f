# amaranth: UnusedElaboratable=no
"""The top level under the port names that Verilog users expect."""

from typing import Any

from amaranth import Cat, Module, Shape
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.design.errors import StallscopeError
from stallscope.gateware.axi_lite import AXI_LITE
from stallscope.gateware.ports import master_prefixes, stream_ports
from stallscope.gateware.register_map import MOST_SIGNAL_BITS
from stallscope.gateware.top import Top
from stallscope.schedule.plan import Schedule

# Amaranth counts the clock, the reset and the two constants among a top level's inputs.
_MOST_INPUT_BITS = MOST_SIGNAL_BITS - 4


class Pins(wiring.Component):
    """A `Top` with the ports `s_axil_*`, and `s_axis_NAME_t*` or `m_axis_NAME_t*` with `tdata` padded to whole bytes.
    An external bank has `m_axi_NAME_*`.

    Capacity, latency, rate and combinational paths: those of the `Top`, since this adds only wires.
    """

    def __init__(
        self, schedule: Schedule, *, counters: bool = True, preload: bool = True, traffic: bool = False
    ) -> None:
        self._top = top = Top(schedule, counters=counters, preload=preload, traffic=traffic)
        self._inner = {f"s_axil_{name}": getattr(top.axil, name) for name in AXI_LITE.members}
        members = {f"s_axil_{name}": member.flip() for name, member in AXI_LITE.members.items()}
        for port in stream_ports(schedule, traffic=traffic):
            stream = getattr(top, port.name)
            forward, backward = (In, Out) if port.is_input else (Out, In)
            carried = ((each, Cat(stream.payload[s.start : s.stop] for s in each.spans)) for each in port.signals)
            for suffix, member, inner in (
                *((each.name, forward(each.bits), bits) for each, bits in carried),
                ("tvalid", forward(1), stream.valid),
                ("tready", backward(1), stream.ready),
            ):
                members[f"{port.prefix}_{suffix}"] = member
                self._inner[f"{port.prefix}_{suffix}"] = inner
        for prefix in master_prefixes(schedule).values():
            master = getattr(top, prefix)
            members |= {f"{prefix}_{name}": member for name, member in master.signature.members.items()}
            self._inner |= {f"{prefix}_{name}": getattr(master, name) for name in master.signature.members}
        _check_inputs_fit(schedule, sum(Shape.cast(each.shape).width for each in members.values() if each.flow is In))
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.system = self._top
        for name, inner in self._inner.items():
            pin = getattr(self, name)
            m.d.comb += inner.eq(pin) if self.signature.members[name].flow is In else pin.eq(inner)
        return m


def _check_inputs_fit(schedule: Schedule, bits: int) -> None:
    if bits > _MOST_INPUT_BITS:
        links = (plan.channel for plan in schedule.channels if plan.writer is None)
        widest = max(links, key=lambda link: link.type.bits, default=None)
        raise StallscopeError(
            f"the top level would have {bits:,} bits of input, but in gateware it can have at most "
            f"{_MOST_INPUT_BITS:,}; use fewer or narrower input ports, or run the model",
            widest.where if widest else None,
        )
