"""The model stays as near to real boards as docs/accuracy.md says."""

import pytest


@pytest.fixture
def accuracy(script):
    return script("accuracy")


def test_all_but_one_of_the_fitted_memory_cells_are_close(accuracy):
    section = accuracy.memory("fitted")
    assert len(section.comparisons) == 15 and sum(cell.is_close for cell in section.comparisons) >= 14
    assert section.table in accuracy.PAGE.read_text(encoding="utf-8"), "the page is out of date: run `make accuracy`"


def test_eight_lanes_on_a_shared_bank_are_predicted_to_lose_a_quarter_of_its_rate(accuracy):
    assert accuracy.experiments.memory_gbyte_per_s(8, 266.67, 2, 1) == pytest.approx(17.141, rel=0.03)


def test_two_narrow_loads_from_one_bank_lose_no_cycles(accuracy):
    assert accuracy.experiments.memory_gbyte_per_s(2, 266.67, 3, 1) == pytest.approx(4 * 8 * 0.26667, rel=0.005)


def test_a_round_trip_is_two_latencies_and_two_messages(accuracy):
    seconds = 2 * (520e-9 + 16_384 * 8 / 80e9)
    assert accuracy.experiments.round_trip_seconds(16_384) == pytest.approx(seconds, rel=0.005)


def test_a_miss_is_shown_in_bold_and_counted(accuracy):
    section = accuracy.listing("case", "s", {"near": accuracy.Comparison(2, 2.1), "far": accuracy.Comparison(2, 1.5)})
    assert section.table.splitlines()[2:] == ["| near | 2.00 | 2.10 | +5.0% |", "| far | 2.00 | 1.50 | **-25.0%** |"]
    assert accuracy.summary_row("t", "k", section) == ["t", "k", "1 of 2", "15.0%", "-25.0%"]
