import dataclasses
import io
import re

import pytest

import stallscope as ss
import stallscope_sim
from stallscope.design.errors import Notice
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
    assert "queue [bold]one" in text and "square[7]" in text and "square[0-7]" in text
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
    sites = [dataclasses.replace(replicated.sites[0], target=f"stage{k}x", stall_pct=k % 100) for k in range(200)]
    warnings = [Notice("leftover", f"warning {k}x") for k in range(30)]
    result = dataclasses.replace(replicated, sites=tuple(sites), warnings=tuple(warnings))
    text = text_of(result)
    assert re.findall(r"stage(\d+)x", text) == [str(k) for k in range(200) if k % 100 >= 80]
    assert "Of 200 rows" in text and "And 25 more leftover warnings" in text
    whole = text_of(result, everything=True)
    assert len(re.findall(r"stage\d+x", whole)) == 200 and "warning 29x" in whole and "--all" not in whole
