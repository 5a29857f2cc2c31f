"""The script's own checks. Installing takes minutes, so CI runs the script for that."""

import pytest

from stallscope_sim.cli import main
from tools import check_wheel


def test_every_command_has_a_case_and_a_new_one_would_be_noticed(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    commands = check_wheel.commands_in(capsys.readouterr().out)
    assert {"run", "doctor"} < set(commands)
    assert check_wheel.uncovered([*commands, "new"], check_wheel.CASES_WITHOUT_EXTRAS) == ["new"]


def test_help_that_lists_nothing_is_a_failure():
    with pytest.raises(check_wheel.Failure):
        check_wheel.commands_in("Traceback")


def test_a_file_that_was_left_out_of_the_wheel_is_named():
    tracked = ["README.md", "hw/stallscope/py.typed", "examples/link.py", "constraints/icebreaker.pcf"]
    wheel = ["stallscope/py.typed", "stallscope_sim/examples/link.py"]
    assert check_wheel.missing_from(wheel, tracked) == ["constraints/icebreaker.pcf"]
