"""Benchmarks take too long for CI, so this only notices when a change to the product has broken one."""

from contextlib import closing

import pytest

import stallscope_sim
from benchmarks import host, schedule
from benchmarks.speed import __main__ as speed
from benchmarks.speed import rivals, stepping
from benchmarks.speed.designs import residuals
from benchmarks.speed.rows import Row
from stallscope.builder import finalize
from stallscope_sim.model import Model


@pytest.mark.parametrize("name", ["channel", "hardware"])
def test_a_hardware_script_has_what_it_imports(script, name):
    assert callable(script(name).main)


def test_the_designs_are_still_valid():
    designs = [*(shape(2) for shape in schedule.SHAPES), residuals.design(blocks=2)]
    assert all(finalize(design).network.kernels for design in designs)
    assert len(stallscope_sim.run(host.design(rounds=3, paced=True)).commands) == 9


def test_both_sides_of_the_chain_can_be_timed():
    chain = stepping.schedule_of("chain", stages=1)
    with closing(Model(chain)) as model:
        assert stepping.timer(model, chain, 100)() > 0
    assert rivals.simpy_seconds(words=20) > 0


def test_a_missed_target_is_marked(monkeypatch, capsys):
    rows = [Row("a", "b", "c", 19.0, least=20), Row("a", "b", "c", 1.5, most=2)]
    monkeypatch.setattr(speed, "GROUPS", {"only": lambda: rows})
    monkeypatch.setattr("sys.argv", ["speed"])
    speed.main()
    assert capsys.readouterr().out.endswith("| 19 | at least 20 (missed) |\n| a | b | c | 1.50 | under 2 |\n")
