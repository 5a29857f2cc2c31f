"""The pages, as headless Chromium shows them."""

import dataclasses
import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import stallscope as ss
from examples import double_buffering, link
from stallscope.builder import finalize
from stallscope_sim.engine.protocol import ChannelCounters, Counters, SiteCounters, UnitCounters
from stallscope_sim.engine.result import Bottleneck, Gap, GapKind, History, Result, Thing, Timeline
from stallscope_sim.engine.sampling import FillHistory
from stallscope_sim.profile.figures import channel_profiles, kernel_profiles, site_profiles
from stallscope_sim.report.html import RunReport, layout, timeline
from stallscope_sim.report.html.document import Heading, stall_class
from stallscope_sim.simulation import Simulation

MARKUP = '</style></svg><script>alert(1)</script><img src="x">&amp;'


def test_a_finished_run_leads_with_its_bottleneck(page_of):
    page = page_of("run", "link", "-D", "n=20000", "--explain")
    lead = page.each("main > :first-child")[0]
    assert lead.startswith("Finished in 37,") and "Bottleneck: link wire" in lead and "times as fast" in lead
    assert "256 bits at 294.55 MHz offer 75.4 Gbit/s to its 40, so it stalls 47%." in lead
    assert page.each("h2") == ["Design", "Source", "Channel fill", "Tables"]
    assert page.each(".node.kernel.s3 .name") == ["generate", "send", "receive"]
    assert page.each(".graph .marked .name") == ["wire"]
    access, stall, occupancy, _, code = page.rows(".source .access")[1]
    assert (access, code) == ("read samples\nwrite wire", "wire.write(samples.read() * 2.0)")
    assert [round(float(figure)) for figure in (*stall.split(), *occupancy.split())] == [0, 47, 53, 53]
    assert page.each(".fill text")[:2] == ["samples", "max 4 of 4"] and page.each(".fill.marked .name") == ["wire"]

    colours = "[getComputedStyle(e).color, getComputedStyle(e).backgroundColor]"
    light = page.each("body", colours)
    page.emulate("dark")
    assert page.each("body", colours) != light
    page.emulate("dark", "print")
    assert page.each("body", colours) == light


def test_a_hang_leads_with_its_fix_and_marks_the_wait_cycle(page_of):
    page = page_of("run", "producer_consumer", "-D", "queues=1", status=1)
    assert page.each("h1")[0].startswith("Deadlock") and page.each("#verdict .fix") == ["--depth handoff=32"]
    cycle = {"producer", "handoff", "consumer", "launch consumer", "first", "launch producer"}
    assert set(page.each(".graph .marked .name")) == cycle
    assert any("handoff.write" in code for *_, code in page.rows(".source tr.marked"))
    assert "full" in page.each(".label.marked .small") and "8 at the end" in page.each(".fill text")
    assert "next command never started" in page.each(".bar.waiting text")


def test_the_timeline_gives_each_gap_its_reason(page_of):
    page = page_of("run", "double_buffering", "-D", "sets=1", "-D", "rounds=3", "-D", "n=20000")
    lanes = page.each(".lane", "[...e.querySelectorAll('title')].map(title => title.textContent)")
    kernel = next(titles for titles in lanes if titles[0] == "add")
    assert sum(title.startswith("launch add") for title in kernel) == 3
    gap = "waiting for a write\nwrite input0 (line 35) → launch add (line 36)\n"
    assert sum(title.startswith(gap) for title in kernel) == 3
    covered = page.each(".lane", "[...e.querySelectorAll('rect')].reduce((sum, r) => sum + r.width.baseVal.value, 0)")
    assert covered == pytest.approx([840] * 3, abs=15)


def test_text_stays_text(page_of, tmp_path):
    name = '<b>it\'s "mine" & co.py'
    code = f"""# coding: latin-1
import stallscope as ss
def design(label=""):
    d = ss.Design()
    out = d.buffer("out", ss.i32, 1)
    @d.kernel
    def store():
        out[0] = 1  # größe {MARKUP}
    @d.host
    def main(h):
        assert label != "<u>", {MARKUP!r}
        h.queue({MARKUP!r}).launch(store)
        h.queue({MARKUP!r}).launch(store, wait_for=[h.user_event({MARKUP!r})])
    return d
"""
    (tmp_path / name).write_bytes(code.replace("\n", "\r\n").encode("latin-1"))
    page = page_of("run", name, "-D", f"label={MARKUP}", status=1)
    assert page.each("header b") == [name] and MARKUP in page.each("header code")[0]
    assert page.rows(".source .access")[0][-1] == f"out[0] = 1  # gr\ufffd\ufffde {MARKUP}"
    page.click("button", "Zoom in")
    assert any(MARKUP in title for title in page.each(".bar title")) and not page.each("img")
    assert MARKUP in page.each("#verdict")[0] and str(tmp_path) not in page.source

    page = page_of("sweep", name, "-D", "label=<u>,</text>", status=1)
    assert {"<u>", "</text>"} <= set(page.each(".tick")) and MARKUP in page.rows("#points tbody tr")[0][-1]
    assert page.each("h1")[0].startswith("No point finished") and str(tmp_path) not in page.source


def test_opencl_is_shown_as_it_was_saved(page_of, tmp_path):
    store = "out[i] = i < n && i > 2; // 写入全局内存 </td>"
    code = f"kernel void fill(global int *restrict out, int n) {{\n\tfor (int i = 0; i < n; i++)\n\t\t{store}\n}}\n"
    (tmp_path / "my kernels.cl").write_bytes(code.replace("\n", "\r\n").encode("utf-8-sig"))
    page = page_of("run", "my kernels.cl", "--arg", "n=500", "--arg", "out=500", "--clock", "250")
    [(access, _, _, line, shown)] = page.rows(".source .access")
    assert (access, line, shown) == ("store out", "3", store)
    assert page.each("header code") == ["--arg n=500 --arg out=500 --clock 250"]


def test_a_sweep_is_plotted_against_its_parameters(page_of):
    page = page_of("sweep", "link", "-D", "lanes=2,4,8,0", "-D", "n=3000")
    assert page.each("#verdict .fix") == ["-D lanes=8 -D n=3000"] and page.each("h3") == ["Against lanes"]
    centre = "(box => [box.x + box.width / 2, box.y + box.height / 2])(e.getBBox())"
    (x2, y2), (x4, y4), (x8, y8) = page.each(".chart .point", centre)[:3]
    base = page.each(".chart .base", "e.y1.baseVal.value")[0]
    assert x8 - x4 == pytest.approx(2 * (x4 - x2), abs=0.5) and y8 < y4
    assert base - y4 == pytest.approx(2 * (base - y2), abs=0.5)
    assert page.each(".chart .best", centre)[0] == pytest.approx([x8, y8], abs=0.2)
    assert len(page.each(".chart .failed")) == 2


def test_lines_of_a_sweep_that_coincide_can_each_be_seen(page_of):
    page = page_of("sweep", "link", "-D", "lanes=8,16", "--depth", "samples=4,8", "-D", "n=500", "--jobs", "1")
    assert page.each("header code") == ["-D lanes=8,16 -D n=500 --depth samples=4,8"]
    found = "document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)"
    on_top = f"(e.scrollIntoView(), (box => {found} === e)(e.getBoundingClientRect()))"
    assert page.each(".chart .point", on_top) == [True] * 16
    (path, dashes), (same_path, other_dashes) = page.each(
        ".series", "[e.getAttribute('d'), e.getAttribute('stroke-dasharray')]"
    )[:2]
    assert path == same_path and (dashes, other_dashes) == ("0 0 9 9", "0 9 9 0")


def test_a_comparison_leads_with_its_answer(page_of, tmp_path):
    stored = Path(__file__).parents[2] / "public" / "format_1"
    (tmp_path / "after.json").write_text(
        (stored / "run_finished.json").read_text().replace('"words"', json.dumps(MARKUP))
    )
    page = page_of("compare", stored / "run_hung.json", "after.json")
    assert page.each("h1") == ["It now finishes "] and f"Only after: channel {MARKUP}." in page.each("#verdict p")
    drawn = page.each(".change title")
    assert [f"{what}, {figure}" for what, figure, *_ in page.rows("tbody tr")][: len(drawn)] == drawn
    before, after = page.each(".change:first-child rect", "e.width.baseVal.value")
    assert before != after and str(stored) not in page.source


def test_a_layout_that_fails_costs_only_the_graph(page_of, monkeypatch):
    monkeypatch.setattr(layout, "_SCRIPT", "raise SystemExit('out of luck')")
    page = page_of("run", "link", "-D", "n=5")
    assert "out of luck" in page.each("#design")[0] and page.rows(".source .access")


def test_empty_channels_are_mentioned_and_a_wrapped_line_stays_indented(page_of, tmp_path):
    code = Path(link.__file__).read_text().replace("* 2.0)", "* 2.0)  # " + "and so on " * 12)
    (tmp_path / "mine.py").write_text(code)
    page = page_of("run", "mine.py", "-D", "n=50", "-D", "lanes=1", "--depth", "samples=0")
    assert "No channel ever held a value" in page.each("#channel-fill")[0]
    corners = "(r => (r.selectNodeContents(e), [...r.getClientRects()].map(b => [b.top, b.left])))(new Range())"
    plain, wrapped, _ = page.each(".source .access td:last-child", corners)
    assert min(wrapped)[1] == min(plain)[1] and max(wrapped)[0] > min(wrapped)[0]
    assert min(left for top, left in wrapped if top == max(wrapped)[0]) > min(plain)[1] + 100


def grid(side):
    d = ss.Design()
    across, down = (d.channels(name, ss.i32, side * side, depth=64) for name in ("across", "down"))

    @d.kernel(units=side * side)
    def cell():
        at = ss.compute_id()
        if at % side > 0:
            across[at - 1].read()
        if at >= side:
            down[at - side].read()
        if at % side < side - 1:
            across[at].write(1)
        if at < side * (side - 1):
            down[at].write(1)

    return d


def page_text(simulation, result):
    return RunReport(simulation.schedule, Heading("made up", "")).text(result)


def test_hundreds_of_kernels_and_a_billion_cycles_stay_small_and_legible(open_page, tmp_path):
    simulation = Simulation(finalize(grid(15)), depths={}, quirks=(), max_cycles=None, values=False)
    schedule, cycles, random = simulation.schedule, 10**9, np.random.default_rng(0)
    counters = Counters(
        tuple(SiteCounters(9, int(random.integers(cycles - 9)), 9, 0, 9, False) for _ in schedule.sites),
        tuple(ChannelCounters(0, 64, 32 * cycles, 0) for _ in schedule.channels),
        tuple(UnitCounters(1, cycles, False) for _ in schedule.units),
    )
    fills = FillHistory(tuple(range(0, cycles + 1, cycles // 160)), 64 * random.random((160, len(schedule.channels))))
    result = Result(
        verdict="finished",
        engine="model",
        compiler="native",
        cycles=cycles,
        seconds=cycles / 300e6,
        clock_mhz=300,
        sites=site_profiles(schedule, counters),
        channels=channel_profiles(schedule, counters, cycles),
        kernels=kernel_profiles(schedule, counters),
        commands=(),
        timeline=Timeline(cycles / 300, 0, (), ()),
        bottleneck=Bottleneck("kernel", "cell", 112, reason="", where=None),
        hang=None,
        warnings=(),
        _data=None,
        _history=History(fills, (0,) * len(schedule.channels), {}),
    )
    (tmp_path / "page.html").write_text(page_text(simulation, result), encoding="utf-8")
    page = open_page(tmp_path / "page.html")
    assert page.size < 2_500_000 and page.each(".node.marked .name") == ["cell[112]"] * 2
    assert page.shown(".node .name") == ["cell[0-111,113-224]", "cell[112]"]
    page.click("summary", "The graph with every unit")
    assert sorted(page.each(".wrapped .node .name")) == sorted(f"cell[{unit}]" for unit in range(225))
    assert min(page.each(".node .name", "e.getBoundingClientRect().height")) >= 10
    assert all(page.each(".node", "e.querySelector('.name').getBBox().width < e.querySelector('rect').getBBox().width"))
    boxes = page.each(".node rect", "(box => [box.left, box.right, box.top, box.bottom])(e.getBoundingClientRect())")
    assert not any(
        a[0] < b[1] and b[0] < a[1] and a[2] < b[3] and b[2] < a[3] for a, b in itertools.combinations(boxes, 2)
    )


def test_a_timeline_with_many_rows_keeps_the_dma_engine_and_folds_the_rest(page_of, monkeypatch):
    monkeypatch.setattr(timeline, "_LANES_A_CHART", 1)
    page = page_of("run", "producer_consumer")
    assert page.each("#close-up .lane > .name title") == ["DMA engine"]
    assert set(page.each("#timeline details .lane > .name title")) == {"host main", "producer", "consumer"}


def test_many_commands_are_summed_up_with_a_close_up(open_page, tmp_path):
    program = finalize(double_buffering.design(n=10, rounds=1))
    simulation = Simulation(program, depths={}, quirks=(), max_cycles=None, values=True)
    result, count = simulation.run(keep_history=True), 50_000
    launch = next(command for command in result.commands if command.kind == "launch")
    commands = tuple(dataclasses.replace(launch, start_us=4.0 * k, end_us=4.0 * k + 3) for k in range(count))
    gaps = {
        Thing("kernel", "add"): [
            Gap(4.0 * k + 3, 4.0 * k + 4, {"host computing": 1}, GapKind.NOT_QUEUED) for k in range(count)
        ]
    }
    late = 30_000
    commands = (*commands[:late], dataclasses.replace(commands[late], end_us=4.0 * late + 2.5), *commands[late + 1 :])
    gaps[Thing("kernel", "add")][late] = Gap(
        4.0 * late + 2.5, 4.0 * late + 4, {"host computing": 1.5}, GapKind.NOT_QUEUED
    )
    result = dataclasses.replace(
        result,
        commands=commands,
        timeline=Timeline(4.0 * count, 0, (), ()),
        _history=dataclasses.replace(result._history, gaps=gaps),
    )
    (tmp_path / "page.html").write_text(page_text(simulation, result), encoding="utf-8")
    page = open_page(tmp_path / "page.html")
    assert page.size < 1_000_000 and set(page.each(".whole .column title")) == {"75% launch add\n25% host computing"}
    assert page.each("#close-up .bar text") == [
        "launch add",
        "line 36, queue compute",
        "host computing",
        "launch add",
        "line 36, queue compute",
    ]
    assert "longest gap: 1.50 us, at 120.00 ms" in page.each("#close-up h3")[0]
    page.click("button", "Zoom out")
    assert len(page.each("#close-up .bar")) == 4 and not page.each("#close-up .merged")
    page.click("button", "Whole run")
    assert page.each("#close-up .column .merged")


def test_a_stall_has_the_colour_of_its_printed_figure():
    assert [stall_class(percent) for percent in (0.94, 0.96, 59.94, 59.99999, 60.00001)] == [
        "s0",
        "s1",
        "s3",
        "s4",
        "s4",
    ]
