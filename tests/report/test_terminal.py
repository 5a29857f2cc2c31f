import dataclasses
import io
import re
import sys
from types import SimpleNamespace

import pytest

import stallscope as ss
import stallscope_sim
from stallscope.design.errors import Notice, Source
from stallscope_sim.cli import main
from stallscope_sim.engine.result import Fix
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.link_sum import link_sum
from stallscope_sim.report.listing import name_range
from stallscope_sim.report.terminal import print_report


class Terminal(io.StringIO):
    def isatty(self):
        return True


def text_of(result, stream=None, **options):
    stream = stream or io.StringIO()
    print_report(result, stream, **options)
    return stream.getvalue()


@pytest.fixture(scope="module")
def replicated():
    d = ss.Design()
    jobs, results = d.channels("jobs", ss.u32, 8, depth=4), d.channels("results", ss.u32, 8, depth=4)

    @d.kernel
    def feed():
        for i in range(800):
            jobs[i // 100].write(i)

    @d.kernel(autorun=True, units=8)
    def square():
        for _ in ss.loop(100, ii=8):
            results[ss.compute_id()].write(jobs[ss.compute_id()].read())

    @d.kernel
    def gather():
        for i in range(800):
            results[i % 8].read()

    @d.host
    def main(h):
        h.queue("[bold]one").launch(feed)
        h.queue("[bold]one").marker()
        h.queue("two").launch(gather)
        h.queue("[bold]one").finish()

    return stallscope_sim.run(d)


def test_names_and_figures_appear_as_they_are(replicated):
    text = text_of(replicated)
    (site,) = [site for site in replicated.sites if (site.op, site.target) == ("write", "jobs[0]")]
    row = ["feed", site.where.line, "write", "jobs[0]", site.transfers, f"{site.stall_pct:.1f}"]
    assert list(map(str, row)) in [line.split()[:6] for line in text.splitlines()]
    assert "queue [bold]one" in text and "square[0-7]" in text
    assert "II 8 in square" in text and "Cause (depth)" in text
    assert text.splitlines()[-1].startswith(f"Deadlock after {replicated.cycles:,} cycles")
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 80


def test_a_name_cannot_control_the_terminal(replicated):
    name = "a\x1b[2Jb\u202e"
    site = dataclasses.replace(replicated.sites[0], target=name)
    text = text_of(dataclasses.replace(replicated, sites=(site,), warnings=(Notice("leftover", name),)))
    assert text.count("a\ufffd[2Jb\ufffd") == 2


def test_a_narrow_terminal_folds_long_names_and_a_pipe_does_not(replicated, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    name = "a_kernel_with_a_name_that_goes_on_and_on_and_on"
    site = dataclasses.replace(replicated.sites[0], target=name * 2, transfers=123_456_789_012)
    result = dataclasses.replace(replicated, sites=(site,))
    shown = re.sub("\x1b\\[[0-9;]*m", "", text_of(result, Terminal()))
    assert max(map(len, shown.splitlines())) <= 80 and "123,456,789,012" in shown and "…" not in shown
    assert f"write {name * 2}" in text_of(result)


def test_a_long_report_keeps_the_sites_that_stall_most_unless_all_are_asked_for(replicated):
    first = replicated.sites[0]
    sites = [
        dataclasses.replace(first, id=str(k), target=f"stage{k}x", stall_pct=k % 100, where=Source("a.py", k + 1))
        for k in range(200)
    ]
    result = dataclasses.replace(replicated, sites=tuple(sites), channels=(), kernels=replicated.kernels[:1], hang=None)
    shown = [int(k) % 100 for k in re.findall(r"stage(\d+)x", text_of(result))]
    assert len(shown) > 10 and min(shown) == 99 - (len(shown) - 1) // 2 and "Of 200 rows" in text_of(result)
    whole = text_of(result, everything=True)
    assert len(re.findall(r"stage\d+x", whole)) == 200 and "--all" not in whole


def test_one_cause_gives_one_warning(replicated):
    unread = [Notice("leftover", f"channel 'c[{k}]' has {counted(k * 500, 'value')} left") for k in range(1, 30)]
    unread.append(Notice("leftover", "channel 'd' has 1 value left"))
    pragmas = [Notice("not-modelled", "it's ignored", Source("k.cl", line)) for line in (3, 8, 9)]
    result = dataclasses.replace(replicated, warnings=(*unread, Notice("leftover", "a kernel holds them"), *pragmas))
    text = text_of(result)
    assert text.count("warning: leftover") == 2 and "Likewise for c[2-29], d." in text
    assert text.count("it's ignored") == 1 and "And 2 more like it, at k.cl:8, k.cl:9." in text
    assert text_of(result, everything=True).count("warning: ") == 34


@pytest.mark.parametrize(
    ("names", "folded"),
    [
        ([f"pe[{i}][{j}]" for i in range(4) for j in (1, 2)], "pe[0-3][1-2]"),
        ([f"l2_fork{k}" for k in range(12) if k != 9], "l2_fork0-8,10-11"),
        (["pe[0][0]", "pe[0][1]", "pe[1][0]"], "3 of pe[*][*]"),
        (["c1", "c3", "c5"], "3 of c*"),
    ],
)
def test_a_range_names_no_more_than_its_members(names, folded):
    assert name_range(names) == folded


GRID = """
channel int c[3][4] __attribute__((depth(2)));
__attribute__((autorun, max_global_work_dim(0), num_compute_units(3, 4)))
kernel void pe() { write_channel_intel(c[get_compute_id(0)][get_compute_id(1)], 1); }
kernel void take() {
    #pragma unroll
    for (int at = 0; at < 12; at++) read_channel_intel(c[at / 4][at % 4]);
}
"""


def test_units_are_named_as_in_the_source_and_fold_into_a_range(tmp_path, capfd):
    (tmp_path / "grid.cl").write_text(GRID)
    assert main(["run", str(tmp_path / "grid.cl")]) == 0
    text = capfd.readouterr().out
    assert re.search(r"pe\[0-2\]\[0-3\] +4 +write c\[\*\]\[\*\]", text) and len(text.splitlines()) < 30
    main(["run", str(tmp_path / "grid.cl"), "--all"])
    assert re.findall(r"pe(\S+) +4 +write c(\S+)", capfd.readouterr().out) == [
        (f"[{i}][{j}]",) * 2 for i in range(3) for j in range(4)
    ]


def test_the_slow_one_of_like_kernels_keeps_its_own_row():
    d = ss.Design()
    hops = [d.channel(f"hop{k}", ss.u32, depth=4) for k in range(8)] + [d.link("out", ss.u32)]

    def stage(k, source, sink):
        @d.kernel(name=f"stage{k}")
        def _():
            for _ in ss.loop(400, ii=4 if k == 5 else 1):
                sink.write(source.read())

    first = hops[0]

    @d.kernel
    def feed():
        for i in range(400):
            first.write(i)

    for k in range(8):
        stage(k, hops[k], hops[k + 1])
    text = text_of(stallscope_sim.run(d))
    assert re.search(r"\nstage5 +\d+ +read hop5 +400 ", text) and re.search(r"\nstage0-4,6-7 +1 ", text)
    assert re.search(r"\nhop5 +4 +4 ", text) and len(text.splitlines()) <= 45


def test_a_fix_gives_an_array_one_flag_and_only_sums_up_many(replicated):
    def fixed(depths, **options):
        hang = dataclasses.replace(replicated.hang, fix=Fix(depths, depths, 9, 9))
        return text_of(dataclasses.replace(replicated, hang=hang), **options)

    assert "  --depth jobs=7\n" in fixed({f"jobs[{k}]": 7 for k in range(8)})
    assert fixed({f"jobs[{k}]": 7 for k in range(7)}).count("--depth 'jobs[") == 7
    many = {f"c{k}": k + 5 for k in range(24)}
    assert "5 to 28 for c0-23; --all lists the 24 flags." in fixed(many) and "--depth" not in fixed(many)
    assert fixed(many, everything=True).count("--depth c") == 24


FORKS = """
import stallscope as ss
def design():
    d = ss.Design()
    def pair(k, channel, onward):
        @d.kernel(name=f"put{k}")
        def put():
            for i in range(k + 1):
                channel.write(i)
            onward.write(0)
        @d.kernel(name=f"get{k}")
        def get():
            onward.read()
            for i in range(k + 1):
                channel.read()
    for k in range(14):
        pair(k, d.channel(f"early{k}", ss.i32), d.channel(f"late{k}", ss.i32))
    return d
"""


def test_many_depths_fit_a_screen_and_a_pipe_still_gets_their_flags(tmp_path, monkeypatch):
    (tmp_path / "forks.py").write_text(FORKS)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def lines(stream, *options):
        monkeypatch.setattr("stallscope_sim.cli.size_command.sys", SimpleNamespace(stdout=stream))
        assert main(["size", str(tmp_path / "forks.py"), *options]) == 0
        return stream.getvalue().splitlines()

    piped = lines(io.StringIO())
    assert len(piped) <= 45 and piped[-1].count("--depth") == 28
    assert ["early0-13", "0", "1-14", "32-448"] in [line.split() for line in piped]
    assert "--depth" not in "".join(lines(Terminal())) and lines(Terminal(), "--all")[-1] == piped[-1]


def test_the_probes_of_a_search_are_left_to_all(replicated):
    (probe,) = replicated.hang._probes
    assert probe[:30] in text_of(replicated, everything=True) and probe[:30] not in text_of(replicated)


@pytest.mark.parametrize(
    ("link", "every", "words"),
    [
        ({"gbit_per_s": 4}, 1, "32 bits at 250 MHz offer 8.00 Gbit/s to its 4, so it stalls 50%."),
        (
            {"gbit_per_s": 4, "pad_to_bits": 64},
            1,
            "32 bits, padded to 64, at 250 MHz offer 16.0 Gbit/s to its 4, so it stalls 75%.",
        ),
        (
            {"gbit_per_s": 2},
            3,
            "32 bits at 250 MHz offer 8.00 Gbit/s to its 2, so a word in every cycle would stall 75%.",
        ),
        ({"gbit_per_s": 4, "latency_ns": 10**6}, 1, None),
    ],
)
def test_a_links_sum_claims_only_the_stall_that_was_seen(link, every, words):
    d = ss.Design(clock_mhz=250)
    wire = d.link("wire", ss.u32, **link)

    @d.kernel
    def send():
        for i in range(2000 * every):
            if i % every == 0:
                wire.write(i)

    @d.kernel
    def receive():
        for _ in range(2000):
            wire.read()

    result = stallscope_sim.run(d)
    assert result.bottleneck.name == "wire" and link_sum(result) == words
