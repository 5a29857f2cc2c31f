import dataclasses
from itertools import pairwise

import pytest

import stallscope as ss
from examples import link, replication
from stallscope.gateware.ports import stream_ports
from stallscope.gateware.register_map import RegisterMap
from stallscope_sim.engine.protocol import ChannelCounters, SiteCounters, UnitCounters
from tests.support.observing import schedule_of


def test_names_are_unique_and_nothing_overlaps():
    layout = RegisterMap(schedule_of(replication.design(units=3, items=300)))
    spans = [(r.address, r.end) for r in layout.registers]
    spans += [(window.address, window.address + window.size) for window in layout.banks.values()]
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    assert len({register.name for register in layout.registers}) == len(layout.registers)
    assert [kernel.start.name for kernel in layout.kernels.values()] == ["kernel.feed.start", "kernel.gather.start"]
    (window,) = layout.banks.values()
    assert (window.size, window.address % 2048) == (1216, 0)


def test_counters_are_the_engines_and_can_be_left_out():
    schedule = schedule_of(link.design(n=8))
    layout = RegisterMap(schedule)
    for groups, kind in (
        (layout.sites, SiteCounters),
        (layout.channels, ChannelCounters),
        (layout.units, UnitCounters),
    ):
        assert set(groups[0]) == {field.name for field in dataclasses.fields(kind)} - {"unsent", "dropped"}
    bare = RegisterMap(schedule, counters=False)
    assert bare.kernels == layout.kernels and bare.registers == layout.registers[: len(bare.registers)]
    assert not any(register.name.startswith(("site.", "channel.", "unit.")) for register in bare.registers)


def test_a_huge_buffer_is_refused_by_name_and_line():
    with pytest.raises(ss.StallscopeError, match=r"link\.py:\d+: buffer 'received' takes 32,000,000,000 "):
        RegisterMap(schedule_of(link.design(n=10**9)))


def test_ports_get_distinct_identifiers():
    d = ss.Design()
    links = [d.link(name, ss.uint(9)) for name in ("rx", "a__b", "a_b", "_0", "axil")]

    @d.kernel
    def fan_out():
        value = links[0].read()
        for n in ss.unroll(4):
            links[n + 1].write(value)

    ports = stream_ports(schedule_of(d))
    assert [port.prefix for port in ports] == [
        "s_axis_rx",
        "m_axis_a_b_1",
        "m_axis_a_b",
        "m_axis_link_0",
        "m_axis_axil_4",
    ]
    assert {(port.bits, port.size) for port in ports} == {(9, 2)}
