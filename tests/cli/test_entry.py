import re

import pytest

from stallscope_sim.cli import main


def printed(capture, *argv):
    with pytest.raises(SystemExit) as stop:
        main(argv)
    assert stop.value.code == 0
    return capture.readouterr().out


def test_version(capsys):
    assert re.fullmatch(r"stallscope \d+\.\d+\.\d+\S*\n", printed(capsys, "--version"))


@pytest.mark.parametrize("command", ["run", "check", "size", "sweep"])
def test_the_command_that_the_help_suggests_works(cli, capfd, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    text = printed(capfd, command, "--help")
    assert text.startswith(f"usage: stallscope {command} FILE") and not re.search(r"\w-\n", text)
    assert cli(*re.search("Try: stallscope (.*)", text)[1].split()).status in (0, 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a command: run, check"),
        (["fft.cl"], "`stallscope run fft.cl`"),
        (["link"], "`stallscope run link`"),
        (["-D", "n=1", "run", "link"], "a command comes first"),
        (["help"], "`stallscope --help`"),
    ],
)
def test_a_missing_command(cli, words, message):
    done = cli(*words)
    assert done.status == 2 and message in done.err
