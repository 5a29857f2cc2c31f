"""Builds and starts an RTL engine by name."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from stallscope.design.blocks import TAP_FOLDER, VerilogModule
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.spelling import no_such
from stallscope.gateware.ports import stream_ports
from stallscope.gateware.register_map import RegisterMap
from stallscope.schedule.plan import Schedule
from stallscope.toolchain.tools import OLDEST_VERILATOR_FOR_COCOTB, find_icarus, find_verilator, require_cocotb
from stallscope_sim.engine.protocol import Engine
from stallscope_sim.rtl import wire
from stallscope_sim.rtl.building import BuiltSimulator, icarus_warnings
from stallscope_sim.rtl.child import Child
from stallscope_sim.rtl.engine import RtlEngine
from stallscope_sim.rtl.harness import build_harness
from stallscope_sim.rtl.verilog import design_verilog

RTL_ENGINES = ("verilator", "cocotb-icarus", "cocotb-verilator")

_COCOTB_SERVER = "stallscope_sim.rtl.cocotb_server"


def open_rtl_engine(
    name: str,
    schedule: Schedule,
    *,
    waves: Path | None = None,
    taps: Path | None = None,
    warn: Callable[[Notice], object] = lambda notice: None,
) -> Engine:
    """An engine that has not run a cycle yet. `waves`, a .vcd or .fst file, is complete once the engine is closed.

    So are the files in the folder `taps`, which get the words of the blocks that have a stand-in. `warn` gets what
    the simulator has said of their Verilog.
    """
    if name not in RTL_ENGINES:
        raise StallscopeError(no_such("RTL engine", name, RTL_ENGINES))
    wave_format = _wave_format(waves) if waves else None
    registers, ports = RegisterMap(schedule), stream_ports(schedule, traffic=True)

    # The tool is looked for first, so that a missing one is reported before the wait for the Verilog.
    if name == "verilator":
        simulator = build_harness(find_verilator(), design_verilog(schedule), ports, wave_format)
    else:
        simulator = _cocotb_simulator(name, schedule, wave_format)
    if simulator.icarus_log:
        circuits = (kernel.block.circuit for kernel in schedule.network.kernels if kernel.block)
        files = (file for each in circuits if isinstance(each, VerilogModule) for file in each.files)
        for notice in icarus_warnings(simulator.icarus_log, dict(pair for file in files for pair in file.paths)):
            warn(notice)

    settings = {
        wire.HALF_PERIOD_VARIABLE: str(max(round(500_000 / schedule.network.clock_mhz), 1)),
        wire.PORTS_VARIABLE: " ".join(",".join([port.prefix, *(each.name for each in port.signals)]) for port in ports),
    }

    def furnish(folder: Path) -> None:
        for file, text in schedule.network.tables.items():
            (folder / file).write_text(text, encoding="utf-8")
        if taps:
            (folder / TAP_FOLDER).symlink_to(taps)

    child = Child(name, replace(simulator, furnish=furnish), settings, waves)
    try:
        return RtlEngine(child, schedule, registers, ports)
    except BaseException:
        child.close()
        raise


def _cocotb_simulator(name: str, schedule: Schedule, wave_format: str | None) -> BuiltSimulator:
    require_cocotb()
    from stallscope_sim.rtl.cocotb_builds import cocotb_on_icarus, cocotb_on_verilator

    if name == "cocotb-icarus":
        return cocotb_on_icarus(find_icarus(), design_verilog(schedule), _COCOTB_SERVER, wave_format)
    verilator = find_verilator(OLDEST_VERILATOR_FOR_COCOTB)
    return cocotb_on_verilator(verilator, design_verilog(schedule), _COCOTB_SERVER, wave_format)


def _wave_format(waves: Path) -> str:
    """Also refuses a path that cannot be written, before the build and the run rather than after them."""
    wave_format = waves.suffix.lower().removeprefix(".")
    if wave_format not in ("vcd", "fst"):
        raise StallscopeError(f"cannot tell the format of the waves '{waves}'; end the name in .vcd or .fst")
    existed = waves.exists()
    try:
        waves.open("ab").close()
    except OSError as error:
        raise StallscopeError(f"cannot write the waves to '{waves}' ({error.strerror}); choose another path") from None
    if not existed:
        waves.unlink()
    return wave_format
