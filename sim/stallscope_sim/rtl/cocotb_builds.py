"""Builds an Icarus or Verilator simulator that runs a module of cocotb tests.

cocotb's own runner is not used: it blocks until the simulator ends, passes no socket, and builds through make.
"""

import os
import sys
from pathlib import Path

import find_libpython
from cocotb_tools import config

from stallscope.design.errors import StallscopeError
from stallscope.toolchain.tools import Tool
from stallscope_sim.engine.cache import cached
from stallscope_sim.rtl.building import BUILD_LOG, TOP_MODULE, BuiltSimulator, run_build_steps
from stallscope_sim.rtl.verilator import build_executable

RESULTS_FILE = "results.xml"
"""The JUnit file that a simulator leaves in its working folder."""


def cocotb_on_icarus(iverilog: Tool, verilog: str, test_module: str, wave_format: str | None = None) -> BuiltSimulator:
    waves = wave_format and f"waves.{wave_format}"
    dump = f'initial begin $dumpfile("{waves}"); $dumpvars(0, {TOP_MODULE}); end' if waves else ""
    source = f"`timescale 1ps/1ps\n{verilog}\nmodule waves; {dump} endmodule\n"
    arguments = ["-g2012", "-s", TOP_MODULE, "-s", "waves", "-o", "simulator.vvp", "top.v"]

    def build(folder: Path) -> None:
        (folder / "top.v").write_text(source, encoding="utf-8")
        run_build_steps(iverilog, [arguments], folder)
        (folder / "top.v").unlink()

    compiled = cached("icarus", [str(iverilog), *arguments, source], build) / "simulator.vvp"
    vvp = iverilog.path.with_name("vvp")
    command = [str(vvp), "-n", "-m", config.lib_entry("vpi", "icarus"), str(compiled), f"-{wave_format or 'none'}"]
    return BuiltSimulator(command, _environment(test_module), waves, icarus_log=compiled.with_name(BUILD_LOG))


def cocotb_on_verilator(
    verilator: Tool, verilog: str, test_module: str, wave_format: str | None = None
) -> BuiltSimulator:
    """Tests see the top module's signals alone, which leaves Verilator free to optimise the rest."""
    sources = {
        "top.v": verilog,
        "visible.vlt": f'`verilator_config\npublic_flat_rw -module "{TOP_MODULE}" -var "*"\n',
        "main.cpp": (config.share_dir / "lib" / "verilator" / "verilator.cpp").read_text(encoding="utf-8"),
    }
    libraries = [f"-L{config.libs_dir}", "-Xlinker", "-rpath", "-Xlinker", str(config.libs_dir)]
    libraries += ["-lcocotbvpi_verilator", "-rdynamic"]
    executable = build_executable(verilator, sources, wave_format=wave_format, options=["--vpi"], libraries=libraries)
    waves = wave_format and f"waves.{wave_format}"
    command = [str(executable), *(["--trace", "--trace-file", waves] if waves else [])]
    return BuiltSimulator(command, {**_environment(test_module), "COCOTB_TRUST_INERTIAL_WRITES": "1"}, waves)


def _environment(test_module: str) -> dict[str, str]:
    libpython = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if not libpython:
        raise StallscopeError(
            "cocotb needs Python's shared library, which was not found; "
            f"install it: sudo apt install libpython{sys.version_info.major}.{sys.version_info.minor}"
        )
    # Settings meant for the user's own cocotb tests, such as a test filter, would break these.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("COCOTB_", "PYGPI_"))}
    return {
        **inherited,
        "GPI_USERS": f"{libpython};{config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path),
        "TOPLEVEL_LANG": "verilog",
        "COCOTB_TOPLEVEL": TOP_MODULE,
        "COCOTB_TEST_MODULES": test_module,
        "COCOTB_RESULTS_FILE": RESULTS_FILE,
        "COCOTB_ANSI_OUTPUT": "0",
    }
