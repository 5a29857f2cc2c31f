"""Whatever the manual points at exists."""

import re
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import CHECKOUT, PAGES, anchors, blocks, commands, links, rows

_PATH = re.compile(r"(?<![\w./-])(?:benchmarks|constraints|examples|formal|hw|sim|tests|tools)/[\w./-]*")


def page_of(page, path):
    return ((CHECKOUT / page).parent / path).resolve().relative_to(CHECKOUT.resolve()).as_posix() if path else page


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_and_their_anchors(page):
    for where, target in links(page):
        parts = urlsplit(target)
        if not parts.scheme:
            assert (CHECKOUT / page_of(page, parts.path)).exists(), f"{where}: {target}"
            assert not parts.fragment or parts.fragment in anchors(page_of(page, parts.path)), f"{where}: {target}"


@pytest.mark.parametrize("page", PAGES)
def test_paths_and_make_targets(page):
    targets = re.findall(r"^([\w-]+):", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    for block in blocks(page):
        if block.language in ("inline", "", "console", "sh"):
            for line, _ in commands(block):
                for path in _PATH.findall(line):
                    assert (CHECKOUT / path).exists(), f"{block.where}: {path}"
                for target in re.findall(r"^make ([\w-]+)", line):
                    assert target in targets, f"{block.where}: make {target}"


def test_the_readme_lists_every_page():
    assert {urlsplit(target).path for _, target in links("README.md")} >= set(PAGES[1:])


def test_the_readme_quotes_the_figures_of_the_accuracy_page():
    def figures(text):
        return set(re.findall(r"\d+ of \d+|[-+]?\d+(?:\.\d+)?%?", text))

    quoted = figures(" ".join(row[1] for row in rows("README.md") if row[-1] in ("fitted", "predicted")))
    assert quoted and quoted <= figures((CHECKOUT / "docs/accuracy.md").read_text(encoding="utf-8"))
