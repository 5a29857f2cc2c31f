import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

COMMAND = [sys.executable, "-c", "import sys; from stallscope_sim.cli import main; sys.exit(main())"]

KEYS = {
    "sites": "id kernel unit op target file line transfers stall_cycles stall_pct occupancy_pct activity_pct idle_pct "
    "mb_per_s first_cycle last_cycle",
    "channels": "name kind depth max_fill mean_fill leftover dropped",
    "kernels": "name unit launches busy_cycles pipelines index",
    "commands": "queue kind name queued_us start_us end_us waited_for runs_on file line",
}


def test_the_json_has_the_documented_keys(run_json):
    result = run_json("producer_consumer", "-D", "queues=1")
    assert list(result)[:7] == ["format", "verdict", "engine", "compiler", "cycles", "seconds", "clock_mhz"]
    assert (result["format"], result["verdict"], result["status"], result["bottleneck"]) == (1, "deadlock", 1, None)
    for name, keys in KEYS.items():
        assert list(result[name][0]) == keys.split()
    assert list(result["kernels"][0]["pipelines"][0]) == ["file", "line", "ii", "latency", "limit", "basis"]
    assert list(result["timeline"]) == ["end_us", "overlap_us", "usage"]
    assert (result["hang"]["cause"], result["warnings"]) == ("host", [])
    assert result["hang"]["fix"] == {
        "depths": {"handoff": 32},
        "full_rate_depths": {"handoff": 32},
        "cycles": 1419,
        "full_rate_cycles": 1419,
    }
    (wait,) = [wait for wait in result["hang"]["chain"] if wait["waits_for"] == {"kind": "channel", "name": "handoff"}]
    assert wait["who"] == {"kind": "kernel", "name": "producer", "unit": 0}
    assert "handoff.write" in Path(wait["file"]).read_text().splitlines()[wait["line"] - 1]


def test_depth_cures_a_hang_and_max_cycles_cuts_a_run_short(run_json):
    assert run_json("producer_consumer", "-D", "queues=1", "--depth", "handoff=32")["status"] == 0
    result = run_json("link", "--max-cycles", "1e3")
    assert (result["status"], result["verdict"], result["cycles"]) == (3, "limit", 1000)


def test_settings_become_numbers_booleans_or_strings(run_json, design_file):
    file = design_file("""
        def design(count=1, rate=1.0, **others):
            print(repr([count, rate, *others.values()]))
            return least()
    """)
    settings = ["count=1e3", "rate=2.0", "a=0x10", "b=-7", "c=true", "d=false", "e=nan", "f=x=y", "g="]
    printed = run_json(file, *(f"-D{setting}" for setting in settings))["stderr"]
    assert printed == "[1000, 2.0, 16, -7, True, False, 'nan', 'x=y', '']\n"


def test_a_design_file_imports_its_neighbours(run_json, design_file):
    design_file("\nMHZ = 123\n", name="neighbour_of_a_design.py")
    file = design_file("\nfrom neighbour_of_a_design import MHZ\ndef design():\n    return least(clock_mhz=MHZ)\n")
    assert run_json(file)["clock_mhz"] == 123


def test_nothing_that_the_host_prints_gets_into_the_json(run_json, design_file):
    file = design_file("""
        import os
        def design():
            d = least()
            d.host(lambda h: (print("from Python"), os.write(1, b"from below")))
            return d
    """)
    result = run_json(file)
    assert result["verdict"] == "finished" and "from Python" in result["stderr"] and "from below" in result["stderr"]


def test_files_are_written_beside_the_report(cli):
    done = cli("run", "link", "-D", "n=50", "--save", "new/data", "--json", "new/data/r.json", "--trace", "t.json")
    assert done.status == 0 and "Finished in" in done.out
    assert sorted(path.name for path in Path().rglob("*")) == ["data", "new", "r.json", "received.npy", "t.json"]
    assert (np.load("new/data/received.npy") == 2 * np.arange(50)[:, None]).all()
    assert json.loads(Path("new/data/r.json").read_text())["verdict"] == "finished"
    assert sum(event["ph"] == "X" for event in json.loads(Path("t.json").read_text())["traceEvents"]) == 3


def test_ctrl_c_ends_a_run_with_the_profile_so_far(design_file, tmp_path):
    file = design_file("""
        def design():
            d = ss.Design()
            out = d.buffer("out", ss.u32, 1)
            @d.kernel
            def churn():
                x = ss.u32(1)
                while x != 0:
                    x = x * 3
                    out[0] = x
            @d.host
            def main(h):
                h.queue("q").launch(churn)
                h.compute(us=20)
                print("under way", flush=True)
            return d
    """)
    with subprocess.Popen(
        [*COMMAND, "run", tmp_path / file, "--json", "-"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stderr.readline() == "under way\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    result = json.loads(out)
    assert (process.returncode, result["verdict"], err) == (3, "limit", "")
    assert result["sites"][0]["transfers"] > 0


def test_a_deleted_working_folder_changes_nothing(cli, tmp_path):
    tmp_path.rmdir()
    done = cli("run", "link", "-D", "n=10")
    assert done.status == 0 and "link.py:" in done.out


def test_streams_that_the_shell_has_closed_change_nothing():
    closing = ["sh", "-c", '"$@" >&- 2>&-', "sh"]
    assert subprocess.run([*closing, *COMMAND, "run", "link", "-D", "n=10"]).returncode == 0


@pytest.mark.parametrize("words", ["run link -D n=10", "--version", "--help"])
def test_a_reader_that_leaves_early_changes_nothing(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *words.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_model_starts_without_the_rtl_tools():
    script = "import sys; from stallscope_sim.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script, "run", "link", "--json", "-"], capture_output=True, text=True)
    modules = set(done.stderr.split())
    assert "llvmlite" in modules and not modules & {"amaranth", "cocotb", "rich"}
