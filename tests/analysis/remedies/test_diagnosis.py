import itertools
import signal

import pytest

from stallscope.builder import finalize
from stallscope_sim.analysis.remedies import diagnose
from stallscope_sim.analysis.sizing import space
from stallscope_sim.simulation import Interrupted, Simulation
from tests.hang import designs


def diagnosed(design, max_cycles=None, depths=None):
    simulation = Simulation(finalize(design), depths=depths, max_cycles=max_cycles, values=True)
    return diagnose(simulation, simulation.run())


def test_the_fix_finishes_and_one_word_less_does_not_in_strict_order():
    hang = diagnosed(designs.bursts(40)).hang
    assert (hang.cause, hang.fix.depths) == ("depth", {"left": 39})
    simulation = Simulation(finalize(designs.bursts(40)), values=False)
    assert [simulation.rerun({"left": depth}, strict=True).verdict for depth in (39, 38)] == ["finished", "deadlock"]


@pytest.mark.parametrize(
    ("options", "opening"),
    [
        ({"burst": 100}, "The depth needed grows"),
        ({"burst": 20, "rounds": 5}, "The depth needed does not grow"),
        ({"burst": 20, "steady": 80}, "This run does not show"),
    ],
)
def test_a_hundred_items_need_more_depth_than_fewer_only_in_one_burst(options, opening):
    note, _ = diagnosed(designs.bursts(**options)).hang.notes
    assert note.startswith(opening)


def test_growth_is_seen_though_most_values_wait_in_a_channel_upstream():
    hang = diagnosed(designs.echo(110), depths={"ask": 100}).hang
    assert hang.fix.depths == {"answer": 9} and hang.notes[0].startswith("The depth needed grows")


def test_a_blocked_writer_is_no_depth_problem_if_deeper_channels_hang_too():
    hang = diagnosed(designs.bursts(16, read=20)).hang
    assert (hang.cause, hang.fix) == ("cycle", None) and "has finished after 16 writes" in hang.notes[0]


def test_a_mismatch_behind_a_depth_problem_is_told_first():
    hang = diagnosed(designs.bursts(16, read=10)).hang
    assert hang.fix.depths == {"left": 15, "right": 6} and "only hides a count mismatch" in hang.notes[0]


def test_a_launch_that_comes_after_the_blocked_call_is_not_called_missing():
    hang = diagnosed(designs.counts(9, 9, launches=["send", "take"], finish=True)).hang
    assert hang.cause == "not-launched" and "the host launches take too late" in hang.notes[0]


@pytest.mark.parametrize("count", [40, 4_000])
def test_a_fix_for_dropped_values_holds_in_the_pipeline_too_however_deep_it_is(count):
    (depth,) = diagnosed(designs.lossy(count)).hang.fix.depths.values()
    simulation = Simulation(finalize(designs.lossy(count)), values=False)
    verdicts = [simulation.rerun({"samples": each}).verdict for each in (depth, depth - 1)]
    assert verdicts == ["finished", "deadlock"]


def test_the_search_ends_though_an_autorun_kernel_fills_any_channel(monkeypatch):
    monkeypatch.setattr(space, "_MOST_WORDS", 20_000)
    hang = diagnosed(designs.flood()).hang
    assert (hang.cause, hang.fix) == ("cycle", None) and "noise fills even that" in hang.notes[0]


def test_a_limit_on_cycles_leaves_the_fix_open_and_does_not_deny_it():
    result = diagnosed(designs.bursts(1000), max_cycles=500)
    assert (result.verdict, result.hang.cause, result.hang.fix) == ("deadlock", "depth", None)
    assert "--max-cycles" in result.hang.notes[0]


def test_an_error_that_only_a_rerun_reaches_is_a_note_and_its_output_is_dropped(capsys):
    def host():
        print("past the hang")
        raise ValueError("wrong sum")

    hang = diagnosed(designs.bursts(host=host)).hang
    assert (hang.cause, hang.fix) == ("depth", None) and "ValueError: wrong sum" in hang.notes[0]
    assert capsys.readouterr().out == ""


def test_ctrl_c_in_the_search_keeps_the_hang_of_the_users_own_run():
    calls = itertools.count()
    with pytest.raises(Interrupted) as raised:
        diagnosed(designs.bursts(host=lambda: next(calls) == 1 and signal.raise_signal(signal.SIGINT)))
    result = raised.value.result
    assert (result.verdict, result.hang.fix, result.channels[0].depth) == ("deadlock", None, 2)
    assert "interrupted" in result.hang.notes[0]


def test_a_second_launch_does_not_hide_that_the_depth_follows_the_items():
    design = designs.bursts(40)

    @design.host
    def twice(h):
        for _ in range(2):
            h.wait([h.queue("one").launch("fill"), h.queue("two").launch("pair")])

    note, probe = diagnosed(design).hang.notes
    assert note.startswith("The depth needed follows the number of items in one launch")
    assert probe.startswith("left needs all 39")
