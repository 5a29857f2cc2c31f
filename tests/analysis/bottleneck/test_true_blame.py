import json
import linecache

import pytest

import stallscope as ss
import stallscope_sim
from stallscope_sim.cli import main
from stallscope_sim.model import record
from tests.analysis.bottleneck import designs
from tests.analysis.bottleneck.random_networks import wrong_blame


def test_relieving_what_is_named_gains_in_some_random_networks():
    assert [wrong_blame(seed) for seed in (0, 4, 9)] == [None] * 3


def test_a_kernel_and_a_link_that_tie_are_named_and_relieved_together():
    result = stallscope_sim.run(designs.chain(middle=4, rate=0.25), explain=True)
    named = result.bottleneck
    assert {named.name, named.reason.removesuffix(".").split("Just as slow is ")[1]} == {"middle", "wire"}
    assert named.relief.cycles < 0.3 * result.cycles


def row_of_kernels(iis, n, *, joined=True):
    d = ss.Design()
    hops = [d.channel(f"hop{k}", ss.i32, 2) for k in range(2 * len(iis) + 1)]
    for k, ii in enumerate(iis):
        source, target = hops[k : k + 2] if joined else hops[2 * k : 2 * k + 2]
        if not joined:
            feed(d, k, source, target, n)
        designs.stage(d, f"stage{k}", source, target, n=n, ii=ii)
    if joined:
        feed(d, 0, hops[0], hops[len(iis)], n)
    return d


def feed(d, k, first, last, n):
    @d.kernel(name=f"source{k}")
    def source():
        for i in range(n):
            first.write(i)

    @d.kernel(name=f"sink{k}")
    def sink():
        for _ in range(n):
            last.read()


def test_many_that_tie_are_all_relieved():
    result = stallscope_sim.run(row_of_kernels([3, 1] * 7, 2_000), explain=True)
    assert "and 4 others" in result.bottleneck.reason and result.bottleneck.relief.cycles < 0.4 * result.cycles


@pytest.mark.parametrize("n", [1_000, 10**8])
def test_kernels_that_share_no_channel_tie_too(n):
    named = stallscope_sim.run(row_of_kernels([3, 2, 3], n, joined=False), timing_only=True).bottleneck
    assert {named.name, named.reason.removesuffix(".").split("Just as slow is ")[1]} == {"stage0", "stage2"}


def test_short_windows_find_a_slow_kernel_far_up_the_stream(monkeypatch):
    monkeypatch.setattr(record, "_MOST_EVENTS", 2_000)
    monkeypatch.setattr(record, "_WINDOW_EVENTS", 200)
    named = stallscope_sim.run(row_of_kernels([2, 3, *[1] * 10], 100_000), timing_only=True).bottleneck
    assert named.name == "stage1" and "Just as slow" not in named.reason


def test_a_load_between_loops_is_blamed_for_its_latency():
    d = ss.Design()
    x, y = d.buffer("x", ss.i32, 100), d.buffer("y", ss.i32, 100)

    @d.kernel
    def twice():
        for i in range(100):
            total = 0
            for j in range(5):
                total += j * i
            tap = x[i]
            for j in range(4):
                total += tap + j
            y[i] = total

    named = stallscope_sim.run(d).bottleneck
    assert "load of x" in named.reason and "tap = x[i]" in linecache.getline(named.where.file, named.where.line)


def test_a_pointers_bank_is_that_of_its_buffer():
    d, word = ss.Design(runtime=ss.Runtime(launch_us=0)), ss.vector(ss.i32, 16)
    _, first, second = (d.buffer(name, word, 4_000, bank=bank) for name, bank in (("other", 0), ("a", 1), ("b", 1)))

    @d.kernel
    def copy(source: ss.Global[word], target: ss.Global[word]):
        for i in range(4_000):
            target[i] = source[i]

    @d.host
    def host(h):
        h.wait([h.queue("q").launch(copy, first, second)])

    named = stallscope_sim.run(d).bottleneck
    assert named.name == "bank 1" and "Just as slow" not in named.reason


@pytest.mark.parametrize("rounds", [5, 300])
def test_a_depth_is_not_blamed_for_letting_a_writer_end_before_its_slow_reader(rounds):
    d = ss.Design(runtime=ss.Runtime(launch_us=1))
    words = d.channel("words", ss.i32, 2)
    designs.ends(d, words, words, sink_ii=4, n=500)

    @d.host
    def host(h):
        for _ in range(rounds):
            h.queue("a").launch("source")
            h.queue("b").launch("sink")

    assert stallscope_sim.run(d).bottleneck.name == "sink"


def test_a_tie_down_the_stream_is_named_in_a_long_run():
    named = stallscope_sim.run(row_of_kernels([3, *[1] * 9, 3], 100_000), timing_only=True).bottleneck
    assert {named.name, named.reason.removesuffix(".").split("Just as slow is ")[1]} == {"stage0", "stage10"}


def test_an_array_with_too_few_copies_is_named(tmp_path, capfd):
    source = tmp_path / "top.cpp"
    source.write_text("""
        #include <hls_stream.h>
        void load(hls::stream<int> &in, int a[32], int skip[32]) {
            for (int i = 0; i < 32; i++) a[i] = skip[i] = in.read();
        }
        void turn(int a[32], int b[32]) { for (int i = 0; i < 32; i++) b[i] = a[31 - i]; }
        void store(int c[32], int skip[32], hls::stream<int> &out) {
            for (int i = 0; i < 32; i++) out.write(c[i] + skip[i]);
        }
        void top(hls::stream<int> &in, hls::stream<int> &out) {
            for (int frame = 0; frame < 20; frame++) {
        #pragma HLS dataflow
                int a[32], b[32], c[32], skip[32];
                load(in, a, skip); turn(a, b); turn(b, c); store(c, skip, out);
            }
        }""")
    assert main(["run", str(source), "--top", "top", "--arg", "in=640", "--json", "-"]) == 0
    named = json.loads(capfd.readouterr().out)["bottleneck"]
    assert named["name"] == "skip" and "2 copies" in named["reason"]
