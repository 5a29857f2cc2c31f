"""Area and Fmax of one Amaranth component by itself, for the hardware benchmarks."""

import json
import statistics
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.toolchain.fpga_tools import find_fpga_tool
from stallscope.toolchain.synthesis.reports import read_report
from stallscope.toolchain.verilog import to_verilog

SEEDS = (1, 2, 3)

# Both have enough pins for a block's ports. The ECP5 has the ULX3S's speed grade, and a die that nextpnr loads quickly.
DEVICES = {
    "ice40": ["--hx8k", "--package", "ct256"],
    "ecp5": ["--25k", "--package", "CABGA381", "--speed", "6"],
}


@dataclass(frozen=True)
class Figures:
    cells: dict[str, int]
    """By Yosys's cell type, for the block alone."""
    fmax_mhz: float | None
    """The median over the seeds, with a register on every port."""

    @property
    def luts(self) -> int:
        """On ECP5 a carry cell takes two LUTs, and a slice of RAM six."""
        weights = {"SB_LUT4": 1, "LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6}
        return sum(weight * self.cells.get(kind, 0) for kind, weight in weights.items())

    @property
    def flip_flops(self) -> int:
        return sum(count for kind, count in self.cells.items() if kind.startswith(("SB_DFF", "TRELLIS_FF")))

    @property
    def block_rams(self) -> int:
        return sum(count for kind, count in self.cells.items() if kind.startswith(("SB_RAM40", "DP16KD", "PDPW16KD")))

    @property
    def multipliers(self) -> int:
        return self.cells.get("MULT18X18D", 0)


class _Wrapped(wiring.Component):
    """Packs a block's ports into one input and one output, without the constant ones, which Verilog cannot express.

    With `registered`, both have registers, so that nextpnr times the paths from and to the block's ports.
    """

    def __init__(self, block: wiring.Component, *, registered: bool) -> None:
        self._block, self._domain = block, "sync" if registered else "comb"
        ports = [(member.flow, Value.cast(value)) for _, member, value in block.signature.flatten(block)]
        self._inputs = Cat(value for flow, value in ports if flow is In and isinstance(value, Signal))
        self._outputs = Cat(value for flow, value in ports if flow is Out)
        super().__init__({"i": In(len(self._inputs)), "o": Out(len(self._outputs))})

    def elaborate(self, platform):
        m = Module()
        m.submodules.block = self._block
        inputs, outputs = Signal.like(self.i, reset_less=True), Signal.like(self.o, reset_less=True)
        m.d[self._domain] += [inputs.eq(self.i), outputs.eq(self._outputs)]
        m.d.comb += [self._inputs.eq(inputs), self.o.eq(outputs)]
        return m


def measure(
    build: Callable[[], wiring.Component], family: str, *, seeds: Sequence[int] = SEEDS, command: str = ""
) -> Figures:
    """`family` is a key of DEVICES. With no seeds, there is no place and route, and no Fmax.

    `command` takes the place of Yosys's plain `synth_FAMILY`.
    """
    with tempfile.TemporaryDirectory() as name:
        folder, command = Path(name), command or f"synth_{family}"
        cells = _synthesize(_Wrapped(build(), registered=False), command, folder)
        if not seeds:
            return Figures(cells, None)
        _synthesize(_Wrapped(build(), registered=True), command, folder)
        return Figures(cells, statistics.median(_fmax(family, seed, folder) for seed in seeds))


def _synthesize(component: wiring.Component, command: str, folder: Path) -> dict[str, int]:
    (folder / "top.v").write_text(to_verilog(component), encoding="utf-8")
    script = f"read_verilog top.v; {command} -top top -json top.json; tee -q -o cells.json stat -json"
    find_fpga_tool("yosys").run(["-p", script], folder)
    return json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]


def _fmax(family: str, seed: int, folder: Path) -> float:
    options = ["--json", "top.json", "--seed", str(seed), "--timing-allow-fail", "--report", "report.json"]
    find_fpga_tool(f"nextpnr-{family}").run([*DEVICES[family], *options], folder)
    return read_report(folder / "report.json").fmax_mhz
