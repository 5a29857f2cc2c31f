"""Builds the `verilator` engine's simulator: the design under harness.cpp."""

import os
from collections.abc import Sequence
from importlib import resources

from stallscope.gateware.ports import StreamPort
from stallscope.toolchain.tools import Tool
from stallscope_sim.rtl.building import BuiltSimulator
from stallscope_sim.rtl.verilator import build_executable


def build_harness(
    verilator: Tool, verilog: str, ports: Sequence[StreamPort], wave_format: str | None
) -> BuiltSimulator:
    sources = {
        "top.v": verilog,
        "main.cpp": (resources.files(__package__) / "harness.cpp").read_text(encoding="utf-8"),
        "ports.inc": "".join(map(_declaration, ports)),
    }
    executable = str(build_executable(verilator, sources, wave_format=wave_format))
    if wave_format is None:
        return BuiltSimulator([executable], dict(os.environ))
    return BuiltSimulator([executable, f"waves.{wave_format}"], dict(os.environ), f"waves.{wave_format}")


def _declaration(port: StreamPort) -> str:
    signals = "".join(f" SIGNAL({port.prefix}_{each.name}, {each.size})" for each in port.signals)
    return f"PORT({port.prefix}, {int(port.is_input)}){signals}\n"
