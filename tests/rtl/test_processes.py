"""Simulators as child processes: their waves, their failures and their end."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from stallscope import StallscopeError
from stallscope.toolchain.tools import find_icarus, find_verilator
from stallscope_sim.rtl import RTL_ENGINES, open_rtl_engine
from stallscope_sim.rtl.cocotb_builds import cocotb_on_icarus
from stallscope_sim.rtl.harness import build_harness
from tests.rtl import sample

SPINNING_PARENT = """
import signal, sys
from stallscope_sim.rtl import open_rtl_engine
from tests.rtl import sample

engine = open_rtl_engine(sys.argv[1], sample.schedule())
signal.signal(signal.SIGINT, lambda *_: engine.cancel())
engine.start(sample.SPIN, [2**60], (1, 1, 1))
engine.advance(5, stop_when_quiet=True)
print(engine._child._process.pid, flush=True)
print(engine.advance(None, stop_when_quiet=True).cancelled, engine.counters().units[sample.SPIN].running, flush=True)
engine.advance(None, stop_when_quiet=True)
"""


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return bool(state.strip()) and "Z" not in state


def log_named_in(error):
    return Path(re.search(r"is in (.*)$", str(error.value))[1])


@pytest.mark.parametrize("name", RTL_ENGINES)
def test_the_simulator_survives_ctrl_c_but_not_its_parent(name):
    command = [sys.executable, "-c", SPINNING_PARENT, name]
    checkout = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=checkout, stdout=subprocess.PIPE, text=True, start_new_session=True) as parent:
        try:
            child = int(parent.stdout.readline())
            os.killpg(parent.pid, signal.SIGINT)
            assert parent.stdout.readline() == "True True\n"
            assert is_running(child)
        finally:
            parent.kill()
    deadline = time.monotonic() + 30
    while is_running(child):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_crash_names_the_log():
    with closing(open_rtl_engine("cocotb-icarus", sample.schedule())) as engine:
        engine._child._process.kill()
        with pytest.raises(StallscopeError, match="cocotb-icarus simulator was ended by signal 9") as error:
            engine.counters()
    assert "cocotb" in log_named_in(error).read_text()


@pytest.mark.parametrize(
    "build",
    [
        lambda verilog: cocotb_on_icarus(find_icarus(), verilog, "unused"),
        lambda verilog: build_harness(find_verilator(), verilog, [], None),
    ],
    ids=["icarus", "verilator"],
)
def test_a_failed_build_names_the_log(build, tmp_path, monkeypatch):
    monkeypatch.setenv("STALLSCOPE_CACHE", str(tmp_path / "my cache"))
    with pytest.raises(StallscopeError, match="failed to build") as error:
        build("module top(; endmodule")
    assert "syntax error" in log_named_in(error).read_text()


@pytest.mark.parametrize("name", ["verilator", "cocotb-icarus"])
def test_vcd_waves_keep_the_designs_clock(name, tmp_path):
    waves = tmp_path / "my waves.vcd"
    with closing(open_rtl_engine(name, sample.schedule(), waves=waves)) as engine:
        engine.advance(20, stop_when_quiet=False)
    text = waves.read_text()
    assert "m_axis_tx_tvalid" in text and re.search(r"\$timescale\s+1ps", text)
    assert re.findall(r"^#(\d+)", text, re.MULTILINE)[:41] == [str(2000 * n) for n in range(41)]


def test_fst_waves(tmp_path):
    waves = tmp_path / "my waves.fst"
    open_rtl_engine("cocotb-icarus", sample.schedule(), waves=waves).close()
    header_block = b"\0" + (329).to_bytes(8, "big")
    assert waves.read_bytes().startswith(header_block) or waves.read_bytes()[0] == 254  # The whole file may be zipped.


@pytest.mark.parametrize(
    ("name", "waves", "message"),
    [
        ("ghdl", None, "choose from verilator, cocotb-icarus, cocotb-verilator"),
        ("verilator", "waves.ghw", r"end the name in \.vcd or \.fst"),
        ("verilator", "missing/waves.vcd", "cannot write the waves"),
    ],
)
def test_bad_options_are_refused(name, waves, message, tmp_path):
    with pytest.raises(StallscopeError, match=message):
        open_rtl_engine(name, sample.schedule(), waves=waves and tmp_path / waves)
    assert not list(tmp_path.iterdir())
