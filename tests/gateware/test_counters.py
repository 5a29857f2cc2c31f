# amaranth: UnusedElaboratable=no

import pytest

from stallscope.gateware.counters import ChannelCounters, SiteCounters, UnitCounters
from stallscope.gateware.register_map import COUNTER_BITS
from tests.gateware.bench import trace


@pytest.mark.parametrize("always_transfers", [False, True])
def test_a_site_is_sampled_in_every_cycle_and_counted_in_the_next(always_transfers):
    block = SiteCounters(always_transfers=always_transfers)
    transfers = [0, 0, 1, 1, 0, 0]
    inputs = {"cycle": range(10, 16), "probe.stalled": [1, 1, 0, 0, 0, 0], "probe.transfers": transfers}
    inputs["probe.occupied"] = transfers if always_transfers else [0, 0, 1, 1, 1, 0]
    assert trace(block, inputs, block.readings) == {
        "stalled": [0, 1, 2, 2, 2, 2],
        "waiting": [0, 1, 1, 0, 0, 0],
        "transfers": [0, 0, 0, 1, 2, 2],
        "occupied": [0, 0, 0, 1, 2, 2 if always_transfers else 3],
        "first_cycle": [0, 0, 0, 12, 12, 12],
        "last_cycle": [0, 0, 0, 12, 13, 13],
    }


def test_a_channels_fill_shows_at_once_and_its_sum_a_cycle_later():
    block = ChannelCounters(5)
    seen = trace(block, {"level": [2, 5, 1, 0]}, block.readings)
    assert seen == {"fill": [2, 5, 1, 0], "max_fill": [2, 5, 5, 5], "fill_sum": [0, 2, 7, 8]}


def test_a_unit_counts_its_starts_and_its_running_cycles():
    block = UnitCounters()
    seen = trace(block, {"starting": [1, 0, 0, 1, 0], "unit_running": [0, 1, 1, 0, 1]}, block.readings)
    assert seen == {"running": [0, 1, 1, 0, 1], "launches": [0, 1, 1, 1, 2], "busy": [0, 0, 1, 2, 2]}


def test_no_count_overflows_in_three_days_at_a_gigahertz():
    cycles = 3 * 24 * 3600 * 10**9
    assert cycles < 2**COUNTER_BITS
    assert 2 ** len(ChannelCounters(5).fill_sum) > 5 * cycles
