"""`--vendor-report` with a Vitis solution. The files have the shape of Vitis's, and figures of our own."""

from pathlib import Path

import pytest

DESIGN = """
    template <int Id> void pass(S &in, S &out) { copy: for (int k = 0; k < 600; k++) out << in.read() + Id; }
    void make(S &out) {
        for (int y = 0; y < 200; y++)
            for (int x = 0; x < 3; x++) out << x;
    }
    void top(S &out) {
    #pragma HLS dataflow
        S a, b[2];
        make(a); pass<10>(a, b[0]); pass<20>(b[0], b[1]); pass<30>(b[1], out);
    }"""


def module(name, loop, ii, depth):
    figures = f"<Name>{loop}</Name><PipelineII>{ii}</PipelineII><PipelineDepth>{depth}</PipelineDepth>"
    summary = f"<SummaryOfLoopLatency><{loop}>{figures}</{loop}></SummaryOfLoopLatency>"
    return f"<Module><Name>{name}</Name><PerformanceEstimates>{summary}</PerformanceEstimates></Module>"


def solution(top="top", nest="VITIS_LOOP_7_1_VITIS_LOOP_8_2"):
    modules = [module("make", nest, 1, 3), *(module(f"pass_{n}0_s", "copy", n, 4 + n) for n in (3, 1, 2))]
    fifos = (
        f"<FIFOInst><Name>{n}_U</Name><StaticDepth>{d}</StaticDepth></FIFOInst>" for n, d in (("a", 5), ("b_1", 7))
    )
    Path("project/solution1/syn/report").mkdir(parents=True)
    Path("project/solution1/syn/report/csynth.xml").write_text(
        f"<profile><UserAssignments><TopModelName>{top}</TopModelName><TargetClockPeriod>4.00</TargetClockPeriod>"
        f"</UserAssignments><ModuleInformation>{''.join(modules)}</ModuleInformation>"
        f"<FIFOInformation>{''.join(fifos)}</FIFOInformation></profile>"
    )
    return "--vendor-report", "project"


def test_the_report_gives_the_clock_the_depths_and_each_instances_loop(run_top):
    result = run_top(DESIGN, *solution())
    pipelines = [each for kernel in result["kernels"] for each in kernel["pipelines"]]
    assert [(each["ii"], each["latency"]) for each in pipelines] == [(1, 2), (1, 4), (2, 5), (3, 6)]
    assert {each["basis"] for each in pipelines} == {"report"} and not result["codes"]
    assert {each["name"]: each["depth"] for each in result["channels"]}.items() >= {
        "a": 5,
        "b[0]": 2,
        "b[1]": 7,
    }.items()
    assert result["clock_mhz"] == 250 and result["data"]["out"] == [60, 61, 62] * 200


def test_a_schedule_report_places_the_accesses(run_top):
    options, schedules = solution(), Path("project/solution1/.autopilot/db")
    usual = run_top(DESIGN, *options)
    schedules.mkdir(parents=True)
    (schedules / "pass_10_s.verbose.sched.rpt").write_text(
        "  Pipeline-0 : II = 1, D = 5, States = { 2 3 4 5 6 }\n"
        'ST_3 : Operation 7 [1/1] (1.8ns)   --->   "%x = read i32 @_ssdm_op_Read.ap_fifo.volatile.i32P0A, i32 %a1"\n'
        'ST_4 : Operation 9 [1/1] (1.8ns)   --->   "%w = write void @_ssdm_op_Write.ap_fifo.i32P0A, i32 %b_0, i32 %y"\n'
    )

    def through(result):
        read, write = (each["first_cycle"] for each in result["sites"] if each["kernel"] == "pass")
        return write - read

    assert (through(usual), through(run_top(DESIGN, *options))) == (4, 1)


def test_loops_that_have_moved_since_are_warned_of(run_top):
    result = run_top(DESIGN, *solution(nest="VITIS_LOOP_70_1"))
    assert result["codes"] == ["report-unmet"] and "VITIS_LOOP_70_1" in result["warnings"][0]["message"]


@pytest.mark.parametrize("top, cut, words", [("other", None, "is of 'other'"), ("top", 300, "cut short")])
def test_a_report_that_is_not_of_the_design_is_refused(cli, cpp, top, cut, words):
    options, summary = solution(top), Path("project/solution1/syn/report/csynth.xml")
    summary.write_text(summary.read_text()[:cut])
    done = cli("run", cpp(DESIGN), "--top", "top", *options)
    assert done.status == 2 and words in " ".join(done.err.split())
