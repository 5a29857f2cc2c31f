"""A bench is Verilog together with the name of the module in `cases` that tests it."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from amaranth.lib import wiring

from regressions.rig.probe import Probed
from stallscope.builder import Design, finalize
from stallscope.schedule import Schedule, build_schedule
from stallscope.schedule.exporting import export_schedule
from stallscope.toolchain.export import export
from stallscope.toolchain.verilog import to_verilog
from stallscope_sim.rtl.verilog import design_verilog

BENCH_VARIABLE = "STALLSCOPE_BENCH"


@dataclass(frozen=True)
class BlockBench:
    name: str
    cases: str
    component: Callable[[], wiring.Component]

    def verilog(self) -> str:
        return to_verilog(self.component())


@dataclass(frozen=True)
class DesignBench:
    """The top level of a design in examples/. Its host function is not used: the tests play the host."""

    name: str
    cases: str
    example: str
    parameters: Mapping[str, Any]

    def schedule(self) -> Schedule:
        design = importlib.import_module(f"examples.{self.example}").design(**self.parameters)
        return build_schedule(finalize(design).network)

    def verilog(self) -> str:
        return design_verilog(self.schedule(), Probed)


@dataclass(frozen=True)
class AxiMemoryBench:
    """A design as `stallscope verilog --memory axi` writes it."""

    name: str
    cases: str
    design: Callable[[], Design]

    def schedule(self) -> Schedule:
        return export_schedule(finalize(self.design()).network, "axi")

    def verilog(self) -> str:
        return design_verilog(self.schedule())


@dataclass(frozen=True)
class ExportBench(AxiMemoryBench):
    """With none of what an RTL engine adds, such as a run's traffic or a gated clock for blocks."""

    def verilog(self) -> str:
        return export(self.schedule()).files["top.v"]


Bench: TypeAlias = AxiMemoryBench | BlockBench | DesignBench
