import copy
import json
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "public" / "format_1"
FINISHED = json.loads((STORED / "run_finished.json").read_text())


@pytest.fixture
def compared(cli):
    """Compares the first release's result with a copy that `edit` has changed."""

    def call(edit, *options):
        after = copy.deepcopy(FINISHED)
        edit(after)
        Path("after.json").write_text(json.dumps(after))
        return cli("compare", STORED / "run_finished.json", "after.json", *options)

    return call


def test_two_runs_are_compared_largest_first(cli):
    for name, lanes in (("before", 8), ("after", 4)):
        cli("run", "link", "-D", "n=4000", "-D", f"lanes={lanes}", "--json", f"{name}.json")
    before, after = (json.loads(Path(f"{name}.json").read_text()) for name in ("before", "after"))
    done = cli("compare", "before.json", "after.json", "--json", "out.json")
    found = json.loads(Path("out.json").read_text())
    assert done.status == 0 and found["cycles"] == [before["cycles"], after["cycles"]]
    assert found["speedup"] == pytest.approx(before["seconds"] / after["seconds"])
    sizes = [round(change["size"], 4) for change in found["changes"]]
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > sizes[-1]
    (stall,) = (
        each for each in found["changes"] if (each["name"], each["figure"]) == ("send: write wire", "stall_pct")
    )
    assert (round(stall["before"]), stall["after"], round(stall["size"], 2)) == (47, 0, 0.47)
    assert "The bottleneck was link wire" in done.out and done.out.endswith(f"{found['speedup']:.2f} times as fast.\n")


def test_the_first_releases_result_matches_todays_though_its_lines_have_moved(cli):
    Path("design.py").write_text("\n" * 5 + (STORED.parent / "design.py").read_text())
    cli("run", "design.py", "-D", "queues=2", "--json", "now.json")
    found = json.loads(cli("compare", STORED / "run_finished.json", "now.json", "--json", "-").out)
    assert (found["changes"], found["added"], found["removed"], found["compiler"]) == ([], [], [], ["native"] * 2)


def test_a_hang_has_no_speed(cli):
    hung, finished = STORED / "run_hung.json", STORED / "run_finished.json"
    assert cli("compare", hung, finished).out.endswith("It now finishes.\n")
    assert cli("compare", finished, hung).out.endswith("It no longer finishes.\n")
    found = json.loads(cli("compare", finished, hung, "--json", "-").out)
    assert (found["verdicts"], found["speedup"]) == (["finished", "deadlock"], None)


def test_speed_goes_by_time_and_new_things_are_named(compared):
    def edit(result):
        result.update(clock_mhz=150, seconds=2 * result["seconds"], warnings=[])
        result["channels"] += [result["channels"][0] | {"name": f"more[{k}]\x1b"} for k in range(40)]

    text = compared(edit).out
    assert text.endswith("It takes 2.00 times as long.\n") and "Fewer warnings: leftover (1 to 0)." in text
    assert "Only after: channel more[0-39]\ufffd." in text and len(text.splitlines()) < 15
    assert compared(edit, "--all").out.count(" depth ") == 40


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_that_windows_saved_is_the_same(cli, encoding):
    Path("saved.json").write_text(json.dumps(FINISHED, indent=2), encoding=encoding, newline="\r\n")
    assert "No figure of" in cli("compare", STORED / "run_finished.json", "saved.json").out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"Kernel  Line  Access\n", "is not JSON (Expecting value: line 1, column 1)"),
        (b"\x89PNG\r\n\x1a\n\xff", "is not JSON"),
        (b"[" * 10**5, "is not JSON"),
        (b"[1]", "no result of Stallscope"),
        (b'{"format": 2}', "reads only format 1"),
        (b'{"traceEvents": []}', "--trace"),
        ((STORED / "run_finished.json").read_bytes()[:900], "is not JSON"),
        ((STORED / "sweep.json").read_bytes(), "a sweep"),
        ((STORED / "size.json").read_bytes(), "`size`"),
        ((STORED / "check.json").read_bytes(), "has no profile"),
        ((STORED / "error.json").read_bytes(), "give at least one queue"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_result_is_refused(cli, content, words):
    Path("odd.json").write_bytes(content)
    done = cli("compare", STORED / "run_finished.json", "odd.json")
    assert (done.status, done.out) == (2, "") and "odd.json" in done.err and words in done.err
    assert "stallscope run --json" in done.err


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda result: result.pop("kernels"), "kernels is missing"),
        (lambda result: result["sites"][1].update(stall_pct="3"), "sites[1].stall_pct is not a number"),
        (lambda result: result["channels"].append(None), "channels[1] is not an object"),
        (lambda result: result.update(seconds=float("nan")), "seconds is not a finite number"),
        (lambda result: result.update(cycles=10**400), "cycles is not a finite number"),
    ],
)
def test_a_damaged_result_is_refused_with_the_key(compared, edit, words):
    done = compared(edit)
    assert done.status == 2 and words in done.err


def test_no_output_and_no_error_replaces_a_result_that_is_compared(cli):
    Path("kept.json").write_text(text := json.dumps(FINISHED))
    assert "is an input" in cli("compare", "kept.json", "kept.json", "--html", "kept.json").err
    assert cli("compare", "missing.json", "kept.json", "--json", "kept.json").status == 2
    assert "cannot read missing.json" in cli("compare", "missing.json", "kept.json").err
    assert Path("kept.json").read_text() == text
