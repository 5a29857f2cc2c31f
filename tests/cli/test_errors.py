import errno
import json
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["missing.py"], "there is no file missing.py"),
        (["link.py"], "leave just link"),
        (["."], "is a folder"),
        ([], "FILE"),
        (["link", "--frobnicate"], "--frobnicate"),
        (["link", "-d", "n=1"], "did you mean '-D'"),
        (["link", "--csv", "x"], "there is no option '--csv'; choose from"),
        (["link", "other"], "unexpected argument 'other'; see stallscope run --help"),
        (["link", "-D", "n=1", "lanes=4"], "'lanes=4'; each NAME=VALUE needs an option before it"),
        (["link", "-D", "lanes"], "NAME=VALUE"),
        (["link", "-D", "gbit=0"], "gbit_per_s"),
        (["link", "--depth", "samples=-1"], "depth"),
        (["link", "--depth", "samples=deep"], "whole depth"),
        (["link", "--quirk", "serial"], "serial-launch"),
        (["link", "--max-cycles", "0"], "from 1 up"),
        (["link", "--waves", "link.vcd"], "--engine verilator"),
        (["link", "--waves", "link.txt", "--engine", "verilator"], ".vcd or .fst"),
        (["link", "--save", "out", "--timing-only"], "leave out one of them"),
        (["link", "--trace", "same", "--waves", "same"], "a path of its own"),
        (["link", "--save", "out", "-D", f"n={10**15}"], "received"),
    ],
)
def test_bad_options_get_status_2_and_a_remedy(run_json, argv, message):
    result = run_json(*argv)
    assert result["status"] == 2 and message in result["error"]["message"]
    assert set(result["error"]) == {"message", "file", "line"}
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("\n\ndef design(:\n", 3, "not valid Python"),
        ("\nimport no_such_module\n", 2, "ModuleNotFoundError"),
        ("\nraise SystemExit(0)\n", 2, "called exit(0)"),
        ("\n", 1, "no function design()"),
        ("\ndef design():\n    ss.Design()\n", 2, "return d"),
        ("\ndef design(n):\n    pass\n", 2, "-D n=VALUE"),
        ("\ndef design():\n    return helper()\ndef helper():\n    return 1 / 0\n", 5, "ZeroDivisionError"),
        ("\nimport json\ndef design():\n    json.loads('{')\n", 4, "JSONDecodeError"),
        ("\ndef design():\n    ss.Design(board='bittware')\n", 3, "bittware-385a"),
        ("\ndef design():\n    ss.Design().runtime = ss.Runtime()\n", 3, "ss.Design(runtime=...)"),
        ("\ndef design():\n    ss.Design().clock_mhz = 100\n", 3, "ss.Design(clock_mhz=...)"),
        ("\ndef design():\n    ss.Design().board = 'bittware-385a'\n", 3, "ss.Design(board=...)"),
        ("\ndef design():\n    ss.Design().fifo()\n", 3, "it has buffer, channel, channels,"),
        ("\n@ss.kernel\ndef send(): pass\n", 2, "write d.kernel"),
        (
            "\ndef design():\n    d = least()\n    d.host(main)\n    return d\ndef main(h):\n    assert 1 > 2\n",
            7,
            "1 > 2",
        ),
    ],
)
def test_a_mistake_in_a_design_file_is_reported_at_its_line(run_json, design_file, text, line, message):
    result = run_json(design_file(text))
    error = result["error"]
    assert (result["status"], Path(error["file"]).name, error["line"]) == (2, "mine.py", line)
    assert message in error["message"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("h.launch('nothing')", "it has compute, now_us, queue, user_event, wait"),
        ("h.queue('q').out_of_order = True", "h.queue(name, out_of_order=...)"),
    ],
)
def test_a_mistake_with_a_host_object_gets_a_remedy(run_json, design_file, statement, message):
    text = f"\ndef main(h):\n    {statement}\ndef design():\n    d = least()\n    d.host(main)\n    return d\n"
    error = run_json(design_file(text))["error"]
    assert error["line"] == 3 and message in error["message"]


def test_a_file_in_another_language_is_refused_as_a_whole(run_json, design_file):
    Path("top.v").write_text("module top(input wire [7:0] x); endmodule\n")
    error = run_json("top.v")["error"]
    assert error["line"] is None and "top.v is not Python; give a design file" in error["message"]
    assert run_json(design_file("\ndef design():\n    return least()\n", "mine.txt"))["status"] == 0


def test_an_error_is_shown_with_its_source_and_also_goes_to_the_json_file(cli, design_file):
    done = cli("run", design_file("\nx = [][0]\n"), "--json", "result.json")
    assert (done.status, done.out) == (2, "")
    assert done.err == "mine.py:2: error: the design file raised IndexError: list index out of range\n    x = [][0]\n"
    assert json.loads(Path("result.json").read_text())["error"]["line"] == 2


@pytest.mark.parametrize(
    ("option", "path"),
    [
        *[("--json", path) for path in ("no/r.json", ".", "new/", "loop")],
        pytest.param("--html", "x" * 300, id="too long"),
        ("--trace", "no/t"),
        ("--waves", "no/w.vcd"),
        ("--save", "mine.py/d"),
    ],
)
def test_an_unwritable_output_is_refused_before_the_design_runs(cli, design_file, option, path):
    Path("loop").symlink_to("loop")
    done = cli("run", design_file("\nprint('ran')\n"), option, path)
    assert (done.status, done.out) == (2, "") and Path(path).absolute().name in done.err and "failed" not in done.err


def test_a_forgotten_path_does_not_cost_the_design_file(cli, design_file):
    before = Path(design_file("\n# precious\n")).read_text()
    assert cli("run", "--json", "mine.py").status == 2
    assert Path("mine.py").read_text() == before


def test_an_error_cannot_control_the_terminal(cli, design_file):
    assert "\x1b" not in cli("run", design_file("\nraise ValueError('\x1b[2J')\n")).err


def test_a_fault_of_stallscope_itself_is_a_message_too(run_json, monkeypatch):
    monkeypatch.setattr("stallscope_sim.cli.design_file.finalize", lambda design: {}["key"])
    result = run_json("link")
    assert result["status"] == 2 and "STALLSCOPE_TRACEBACK" in result["error"]["message"]


def test_a_buffer_that_the_system_will_not_allocate_is_named(run_json, monkeypatch, tmp_path):
    def refuse(size):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr("stallscope_sim.model.engine.zeros", refuse)
    failed = run_json("link", "--save", tmp_path / "saved")
    assert failed["status"] == 2 and "its largest buffer, 'received'" in failed["error"]["message"]
    assert failed["error"]["file"].endswith("link.py")
