# amaranth: UnusedElaboratable=no
"""The Verilog that the RTL engines simulate, cached so that a repeated run elaborates nothing."""

import dataclasses
import inspect
import io
import pickle
import sys
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import stallscope
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.cache import cached
from stallscope_sim.rtl.building import TOP_MODULE


def design_verilog(schedule: Schedule, top_level: Callable[[Schedule], Any] | None = None) -> str:
    """Buffers start as zeros, and input ports hold no data, so the text does not depend on the design's data.

    `top_level` makes another component to convert in place of `Pins`. The cache key covers its own source file, but
    not what that imports.
    """
    extra = (top_level.__qualname__, Path(inspect.getfile(top_level)).read_bytes()) if top_level else ()
    try:
        inputs: list[str | bytes] = [_fingerprint(schedule), *_generating_code(), *extra]
    except RecursionError:
        # Pickle recurses along chains of operations. The simulator's build is still found by its Verilog.
        return _elaborate(schedule, top_level)

    def write(folder: Path) -> None:
        (folder / "top.v").write_text(_elaborate(schedule, top_level), encoding="utf-8")

    return (cached("verilog", inputs, write) / "top.v").read_text(encoding="utf-8")


def _elaborate(schedule: Schedule, top_level: Callable[[Schedule], Any] | None) -> str:
    # A run that finds its Verilog in the cache need not import these.
    from stallscope.gateware.pins import Pins
    from stallscope.toolchain.verilog import to_verilog

    return to_verilog(top_level(schedule) if top_level else Pins(schedule, preload=False), name=TOP_MODULE)


def _fingerprint(schedule: Schedule) -> bytes:
    """Equal pickles mean equal schedules, down to which objects are shared. The reverse matters only for speed."""
    data = [buffer.data for buffer in schedule.memory.placements] + [plan.channel.data for plan in schedule.channels]
    left_out = {id(words) for words in data if words is not None}
    # These sets are ordered by address, which differs from run to run.
    sets = {id(accessed): accessed for plan in schedule.kernels for accessed in (plan.read, plan.written)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing: object) -> object:
            if id(thing) in sets:
                return sorted(sets[id(thing)], key=lambda memory: (type(memory).__name__, memory.name))
            return "data" if id(thing) in left_out else None

        def reducer_override(self, thing: Any) -> Any:
            # Fields alone, as cached properties come and go with what has been asked of the schedule so far.
            if dataclasses.is_dataclass(type(thing)):
                return type(thing), (), [getattr(thing, field.name) for field in dataclasses.fields(thing)]
            return NotImplemented

    pickled = io.BytesIO()
    Pickler(pickled).dump(schedule)
    return pickled.getvalue()


def _generating_code() -> Iterator[str | bytes]:
    """All the code that turns a schedule into Verilog."""
    yield from (sys.version, metadata.version("amaranth"))
    yield Path(__file__).read_bytes()
    package = Path(stallscope.__file__).parent
    for part in ("design", "schedule", "gateware", "toolchain"):
        for source in sorted((package / part).rglob("*.py")):
            yield from (source.relative_to(package).as_posix(), source.read_bytes())
