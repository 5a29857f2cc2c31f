import json
import sys
import textwrap
from types import SimpleNamespace

import pytest

from stallscope_sim.cli import main

LEAST = """
def least(**options):
    d = ss.Design(**options)
    @d.kernel
    def nothing():
        pass
    return d
"""


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs `stallscope` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(*argv):
        status = main([str(word) for word in argv])
        out, err = capfd.readouterr()
        assert "Traceback" not in out + err
        return SimpleNamespace(status=status, out=out, err=err)

    return call


@pytest.fixture
def run_json(cli):
    def call(*argv):
        done = cli("run", "--json", "-", *argv)
        return json.loads(done.out) | {"status": done.status, "stderr": done.err}

    return call


@pytest.fixture
def design_file(tmp_path):
    """Writes a design file. Line 1 imports Stallscope, the text starts on line 2, and `least()` is a bare design."""

    def write(text, name="mine.py"):
        (tmp_path / name).write_text("import stallscope as ss" + textwrap.dedent(text) + LEAST)
        return name

    return write
