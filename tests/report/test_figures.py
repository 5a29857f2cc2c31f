import itertools
import json

import pytest

import stallscope as ss
import stallscope_sim
from stallscope_sim.report.trace import trace_json
from tests.host.bench import TEN, Bench


def test_percentages_are_of_the_units_own_busy_cycles():
    d = ss.Design(clock_mhz=100)
    pipe, unused = d.channel("pipe", ss.i32, depth=2), d.link("unused", ss.i32)

    @d.kernel
    def writer():
        for i in range(4000):
            if i % 2:
                pipe.write(i)
            if i == 1 << 20 - i % 2:
                unused.write(i)

    @d.kernel
    def reader():
        for _ in ss.loop(2000, ii=8):
            pipe.read()

    @d.kernel
    def lingerer():
        for _ in range(64_000):
            pass

    result = stallscope_sim.run(d)
    sites = {(site.op, site.target): site for site in result.sites}
    write, read, never = sites["write", "pipe"], sites["read", "pipe"], sites["write", "unused"]
    figures = [(site.stall_pct, site.occupancy_pct, site.activity_pct, site.idle_pct) for site in (write, read)]
    assert figures == [pytest.approx(shares, abs=0.2) for shares in [(75, 25, 12.5, 0), (0, 12.5, 12.5, 87.5)]]
    assert write.mb_per_s == pytest.approx(100 / 8 * 4, rel=0.01)
    assert read.last_cycle - read.first_cycle == pytest.approx(1999 * 8, abs=8)
    assert (never.first_cycle, never.last_cycle) == (None, None)
    assert (result.channels[0].max_fill, result.channels[0].mean_fill) == (2, pytest.approx(0.5, abs=0.01))
    assert [kernel.pipelines[0].limit is not None for kernel in result.kernels] == [False, True, False]


def test_the_trace_has_a_named_track_of_disjoint_spans_for_each_worker():
    bench = Bench("spin", pcie_gbyte_per_s=0.007)

    def main(h):
        q = h.queue("q", out_of_order=True)
        for _ in range(20):
            q.write(bench.a, TEN)
        q.launch("spin", 1000)
        q.finish()

    events = json.loads("".join(trace_json(bench.run(main, max_cycles=50_000))))["traceEvents"]
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    tracks = {name: [] for name in names.values()}
    for event in events:
        if event["ph"] == "X":
            start = round(1000 * event["ts"])
            tracks[names[event["pid"], event["tid"]]].append((start, start + round(1000 * event["dur"])))
    assert tracks["host main"] == tracks["kernel spin"] == [(0, 500_000)]
    assert len(tracks["dma"]) == 20 and all(one[1] == other[0] for one, other in itertools.pairwise(tracks["dma"]))
    begun, ended = ([event["id"] for event in events if event["ph"] == phase] for phase in "be")
    assert begun == ended == list(range(21))
