"""The manual's code runs, and prints what the manual says."""

import sys

import pytest

from tests.docs.pages import PAGES, Block, blocks
from tests.docs.reader import Reader


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Reader()


@pytest.mark.parametrize("page", PAGES)
def test_page(page, reader):
    for block in blocks(page):
        reader.follow(block)


def test_the_excerpts_of_the_intel_page_compile(reader):
    reader.follow(Block("here", "console", "$ stallscope loops intel.cl --all\n...\nopaque ...\n"))


def test_the_design_that_the_host_page_quotes(reader):
    reader.follow(Block("here", "console", "$ stallscope run hosted.py\n...\nFinished in ...\n"))


@pytest.mark.parametrize(
    "block",
    [
        ("console", "$ stallscope run bursts.py --depth a=15\n...\nFinished in 1 cycle...\n"),
        ("console", "$ stallscope run missing.py\n"),
        ("console", "$ stallscope run link --no-such-option\n", "not run", "too slow"),
        ("console", "$ stallscope run link\n", "not run", "it fails"),
        ("", "stallscope synth link --target icebreaker -o build\n"),
        ("", "Finished in 3 cycles\n"),
        ("python", "assert 1 == 2\n"),
        ("python", "b.write(i)\na.write(i)\n", "part of", "bursts.py"),
        ("diff", "-absent\n+present\n", "edits", "bursts.py"),
        ("c", "kernel void unsaved() {}\n"),
        ("inline", "stallscope walk link"),
        ("console", "$ stallscope examples\n$ echo $?\n1\n"),
        ("console", "$ cat bursts.py\nanother text\n"),
        ("python", "pass\n", "not run", "it fails"),
    ],
)
def test_a_wrong_example_is_caught(block, reader):
    with pytest.raises(AssertionError):
        reader.follow(Block("here", *block))
