# amaranth: UnusedElaboratable=no

from fractions import Fraction

import pytest

from stallscope.gateware.bank import Bank
from tests.gateware.bench import simulate


def bank(words, rate=Fraction(1)):
    return Bank(words, row_bits=4, row_bytes=64, rate=rate)


def served(dut, cycles, asking):
    """The port whose request reaches the RAM in each cycle, or None."""
    rows = []

    async def testbench(ctx):
        for number, port in enumerate(dut.ports):
            ctx.set(port.valid, number in asking)
            ctx.set(port.payload.row, number)
        for _ in range(cycles):
            rows.append(ctx.get(dut.ram.row) if ctx.get(dut.ram.read) else None)
            assert [ctx.get(port.ready) for port in dut.ports] == [n == rows[-1] for n in range(len(dut.ports))]
            await ctx.tick()

    simulate(dut, testbench)
    return rows


def test_ports_that_ask_take_turns_at_one_request_a_cycle():
    assert served(bank([1] * 4), 7, {0, 2, 3}) == [0, 2, 3, 0, 2, 3, 0]


@pytest.mark.parametrize("rate", [Fraction(1, 3), Fraction(5, 7)])
def test_the_rate_is_kept_exactly(rate):
    assert sum(row is not None for row in served(bank([1, 1], rate), 210, {0, 1})) == 210 * rate


def test_a_wide_request_costs_all_its_words():
    assert served(bank([4, 1]), 7, {0, 1}) == [0, None, None, None, 1, 0, None]


def test_a_switch_of_ports_costs_time_and_a_lone_port_pays_none():
    def requests(asking):
        dut = Bank([1, 1], row_bits=4, row_bytes=64, rate=Fraction(1, 2), switch_cycles=[Fraction(1, 2), Fraction(3)])
        return sum(row is not None for row in served(dut, 300, asking)[75:225])

    assert requests({1}) == 150 / 2
    assert requests({0, 1}) == 2 * 150 / (2 + 0.5 + 2 + 3)
