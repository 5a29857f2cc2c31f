# amaranth: UnusedElaboratable=no
"""Describe an FPGA dataflow design: kernels written in Python, joined by channels and links.

Start with `Design`, in `builder`. The front ends, in `frontend`, compile its kernels to the data of `design`,
`schedule` times them, `gateware` builds their circuits, and `toolchain` exports and synthesizes those.
"""

from typing import TYPE_CHECKING
from warnings import warn as _warn

from .builder import Design
from .builder.program import gateware_network as _gateware_network
from .builder.runtime import Runtime
from .builder.verilog import Verilog
from .design.errors import StallscopeError
from .frontend.python.intrinsics import compute_id, fence, global_id, local, loop, unroll
from .frontend.python.signatures import checks_arguments as _checks_arguments
from .frontend.python.types import Global, f32, f64, i8, i16, i32, i64, sint, struct, u8, u16, u32, u64, uint, vector

if TYPE_CHECKING:
    from .gateware.top import Top

__all__ = [
    "Design",
    "Global",
    "Runtime",
    "StallscopeError",
    "Verilog",
    "compute_id",
    "f32",
    "f64",
    "fence",
    "global_id",
    "i8",
    "i16",
    "i32",
    "i64",
    "local",
    "loop",
    "sint",
    "struct",
    "to_amaranth",
    "u8",
    "u16",
    "u32",
    "u64",
    "uint",
    "unroll",
    "vector",
]


@_checks_arguments
def to_amaranth(design: Design, *, memory: str | None = None) -> "Top":
    """The design as a `wiring.Component`, with a stream port for each open end of a link.

    With `memory="axi"` each bank in use is an AXI4 master, such as `m_axi_bank0`, in place of on-chip RAM.
    """
    # Amaranth is slow to import, and a run on the model has no use for it.
    from .gateware.top import Top
    from .schedule.exporting import export_schedule

    schedule = export_schedule(_gateware_network(design), memory)
    for notice in (each for each in schedule.notices if each.code == "unloaded-data"):
        _warn(f"{notice.where}: {notice.message}", stacklevel=3)
    return Top(schedule)
