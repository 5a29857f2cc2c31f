"""`make sim` must not pass by accident."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from regressions.rig.outcome import Outcome, write_junit

RUN = Path(__file__).parents[2] / "sim" / "regressions" / "run.py"


def judged(cases, status=0):
    elements = [ElementTree.fromstring(f'<testcase name="t">{case}</testcase>') for case in cases]
    return Outcome.judged("bench", elements, status, "the \x1b log", [], 1)


@pytest.mark.parametrize(
    ("cases", "status", "passed", "failed"),
    [
        (["", ""], 0, 2, 0),
        (["", "<failure/>", "<error/>"], 0, 1, 2),
        (["<skipped/>"], 0, 0, 1),
        ([], 0, 0, 1),
        ([""], -11, 1, 1),
    ],
)
def test_failures_skips_crashes_and_empty_benches_all_fail(cases, status, passed, failed, tmp_path):
    outcome = judged(cases, status)
    assert (outcome.passed, outcome.failed) == (passed, failed)
    write_junit([outcome], tmp_path / "new" / "results.xml")
    written = ElementTree.parse(tmp_path / "new" / "results.xml")
    assert (len(written.findall(".//testcase")), len(written.findall(".//failure"))) == (passed + failed, failed)


def test_a_word_that_chooses_no_bench_is_refused():
    done = subprocess.run([sys.executable, RUN, "float8", "unitz"], capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "no bench has 'unitz' in its name" in done.stderr
