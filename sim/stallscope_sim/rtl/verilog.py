# amaranth: UnusedElaboratable=no
"""The Verilog that the RTL engines simulate, cached so that a repeated run elaborates nothing."""

import inspect
import sys
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import stallscope
from stallscope.design.text import ir_text
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.cache import cached
from stallscope_sim.rtl.building import TOP_MODULE


def design_verilog(schedule: Schedule, top_level: Callable[[Schedule], Any] | None = None) -> str:
    """Buffers start as zeros, and input ports hold no data, so the text does not depend on the design's data.

    `top_level` makes another component to convert in place of `Pins`. The cache key covers its own source file, but
    not what that imports.
    """
    extra = (top_level.__qualname__, Path(inspect.getfile(top_level)).read_bytes()) if top_level else ()
    inputs: list[str | bytes] = [ir_text(schedule.network, schedule), *_generating_code(), *extra]

    def write(folder: Path) -> None:
        (folder / "top.v").write_text(_elaborate(schedule, top_level), encoding="utf-8")

    return (cached("verilog", inputs, write) / "top.v").read_text(encoding="utf-8")


def _elaborate(schedule: Schedule, top_level: Callable[[Schedule], Any] | None) -> str:
    # A run that finds its Verilog in the cache need not import these.
    from stallscope.gateware.pins import Pins
    from stallscope.toolchain.verilog import to_verilog

    top = top_level(schedule) if top_level else Pins(schedule, preload=False, traffic=True)
    return to_verilog(top, name=TOP_MODULE, for_engine=True)


def _generating_code() -> Iterator[str | bytes]:
    """All the code that turns a schedule into Verilog."""
    yield from (sys.version, metadata.version("amaranth"))
    yield Path(__file__).read_bytes()
    package = Path(stallscope.__file__).parent
    yield (package / "gateware" / "simulation.sv").read_bytes()
    for part in ("design", "schedule", "gateware", "toolchain"):
        for source in sorted((package / part).rglob("*.py")):
            yield from (source.relative_to(package).as_posix(), source.read_bytes())
