"""What a reader does on the page of a large design or a long run: clicks, sorts, filters, zooms and prints."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

import stallscope as ss
from stallscope.builder import finalize
from stallscope_sim.analysis.run import run_and_analyse
from stallscope_sim.report.html import RunReport, graph_section
from stallscope_sim.report.html.document import Heading
from stallscope_sim.report.html.graph import Size
from stallscope_sim.simulation import Simulation

STAGES, SLOW, ROUNDS, LATE = 30, 20, 300, 217


def chain():
    """The channels before the slow stage fill up, the last one first, and those after it stay empty."""
    d = ss.Design()
    hops = [d.channel(f"hop{k}", ss.u32, depth=16) for k in range(STAGES)] + [d.link("out", ss.u32)]
    first = hops[0]

    @d.kernel
    def feed():
        for i in range(600):
            first.write(i)

    def stage(k, source, sink):
        @d.kernel(name=f"stage{k}")
        def _():
            for _ in ss.loop(600, ii=4 if k == SLOW else 1):
                sink.write(source.read())

    for k in range(STAGES):
        stage(k, hops[k], hops[k + 1])
    return d


def rounds():
    d = ss.Design()
    words = d.buffer("words", ss.i32, 50)

    @d.kernel
    def add():
        for i in range(50):
            words[i] = i

    @d.host
    def main(h):
        h.compute(us=900)  # A longer gap than the late round's, but only the start.
        for turn in range(ROUNDS):
            h.compute(us=150 if turn == LATE else 1)
            h.queue("io").read(words, wait_for=[h.queue("run").launch(add)], blocking=True)

    return d


def written(design, path):
    simulation = Simulation(finalize(design), depths={}, quirks=(), max_cycles=None, values=False)
    result = run_and_analyse(simulation, keep_history=True)
    path.write_text(RunReport(simulation.schedule, Heading("test", "")).text(result), encoding="utf-8")
    return path, result


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return written(chain(), tmp_path_factory.mktemp("pages") / "chain.html")


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return written(rounds(), tmp_path_factory.mktemp("pages") / "rounds.html")


def test_the_fullest_channels_are_charted_in_order_with_the_bottlenecks(open_page, large):
    path, result = large
    fullest = [each.name for each in sorted(result.channels, key=lambda each: -each.mean_fill)]
    page = open_page(path, script=False)
    assert page.shown(".fill .name") == [*fullest[:12], f"hop{SLOW + 1}"]
    assert page.shown(".fill.marked .name") == [f"hop{SLOW}", f"hop{SLOW + 1}"]


@pytest.mark.parametrize("script", [True, False])
def test_a_click_leads_to_the_figures_of_what_was_clicked(open_page, large, script):
    page = open_page(large[0], script=script)
    assert page.shown(".node .name") == ["feed", "stage0-19,21-29", f"stage{SLOW}", "out"]
    page.click(".node .name", f"stage{SLOW}")
    assert f"stage{SLOW}: read hop{SLOW}" in page.rows(":target")[0][0]
    assert page.each(".source .flag") == [f"bottleneck: stage{SLOW}"]

    page.click(".label .name", f"hop{SLOW}")
    assert page.each(".fill:target .name") == [f"hop{SLOW}"]

    assert page.shown(".tiles b") == [] and page.shown(".own") == []
    page.click(".node .name", "stage0-19,21-29")
    assert page.shown(".tiles b") == [f"stage{k}" for k in range(STAGES) if k != SLOW]
    page.click(".tiles b", "stage3")
    site = max((site for site in large[1].sites if site.kernel == "stage3"), key=lambda site: site.stall_pct)
    assert page.rows(":target")[0][:2] == [f"stage3: {site.op} {site.target}", f"{site.stall_pct:.1f}"]
    assert page.shown(":target", "(top => 0 <= top && top < innerHeight)(e.getBoundingClientRect().top)") == [True]


def test_tables_start_with_the_worst_row_and_sort_and_filter(open_page, large):
    page, rows = open_page(large[0]), "#tables > div:first-of-type tbody tr"

    def column(at):
        return page.shown(rows, f"e.cells[{at}].textContent")

    assert column(4) == [f"{stall:.1f}" for stall in sorted((site.stall_pct for site in large[1].sites), reverse=True)]
    page.click("th button", "MB/s")
    rates = [float(text.replace(",", "")) for text in column(6)]
    assert rates == sorted(rates, reverse=True) and rates[0] > rates[-1]
    page.click("th button", "Kernel")
    assert list(dict.fromkeys(column(0))) == ["feed", *(f"stage{k}" for k in range(STAGES))]
    page.click("th button", "Kernel")
    assert column(0)[0] == f"stage{STAGES - 1}"
    page.find("#tables input").send_keys("WRITE hop29")
    assert column(0) == ["stage28"] and page.each("output")[0].startswith("1 of 61 rows")


@pytest.mark.parametrize("script", [True, False])
def test_print_has_every_row_of_the_tables(open_page, large, script):
    page, is_whole = open_page(large[0], script=script), "e.scrollHeight <= e.clientHeight"
    assert not any(page.each("#tables .rows", is_whole))
    page.emulate("light", "print")
    assert page.each("#tables .rows", is_whole) == [True] * 3 and page.shown("input") == []
    assert len(page.shown("#tables tbody tr")) == 61 + 31 + 31


def test_a_wrapped_graph_cuts_no_box_and_no_label(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(graph_section, "fold", lambda graph: graph)
    monkeypatch.setattr(graph_section, "_MOST_DETAILED", Size(40, 40))
    page = open_page(written(chain(), tmp_path / "page.html")[0])
    edges = "[e, e.closest('svg')].map(each => each.getBoundingClientRect())"
    inside = f"(([box, row]) => row.left <= box.left && box.right <= row.right)({edges})"
    assert len(page.each(".wrapped svg")) > 3
    assert page.each(".node, .label", inside) == [True] * (STAGES + 2 + STAGES + 1)


@pytest.mark.parametrize("script", [True, False])
def test_the_timeline_opens_on_the_one_late_round(open_page, long, script):
    path, result = long
    idle_from = [command.end_us for command in result.commands if command.kind == "launch"][LATE - 1]
    late = [command for command in result.commands if command.kind == "read"][LATE]
    page = open_page(path, script=script)
    assert f"at {idle_from / 1000:.2f} ms" in page.each("#close-up h3")[0]
    labels = page.each("#close-up .bar.unqueued", "[...e.querySelectorAll('text')].map(text => text.textContent)")
    assert ["host computing", f"before read words (line {late.where.line})"] in labels


def test_the_timeline_zooms_and_pans(open_page, long):
    page, end = open_page(long[0]), long[1].timeline.end_us

    def window():
        """The close-up's start and length, from its frame in the whole run."""
        ((x, width),) = page.each(".window", "[+e.getAttribute('x'), +e.getAttribute('width')]")
        return (x - 170) / 840 * end, width / 840 * end

    page.click("#gaps tbody button")
    start, span = window()
    bars = page.each("#close-up .bar")
    assert 3 < len(bars) < 100
    page.click("button", "Zoom out")
    assert window() == pytest.approx((start - span / 2, 2 * span)) and len(page.each("#close-up .bar")) > len(bars)
    page.click("button", "Zoom in")
    assert page.each("#close-up .bar") == bars

    chart = page.find("#close-up svg")
    ActionChains(page.browser, duration=0).drag_and_drop_by_offset(chart, -210, 0).perform()
    assert window() == pytest.approx((start + span / 4, span), abs=span / 100)
    ActionChains(page.browser).send_keys(Keys.ARROW_LEFT).perform()
    assert window() == pytest.approx((start, span), abs=span / 100)
    wheel = ActionChains(page.browser).key_down(Keys.CONTROL)
    wheel.scroll_from_origin(ScrollOrigin.from_element(chart), 0, -100).key_up(Keys.CONTROL).perform()
    assert window()[1] == pytest.approx(span / 2)

    page.click(".whole")
    assert window()[0] == pytest.approx(end * (520 - 170) / 840, abs=span)
    page.click("button", "Whole run")
    assert window() == pytest.approx((0, end)) and len(page.each("#close-up .column")) == 3 * 140
