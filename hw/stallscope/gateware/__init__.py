"""A schedule as synthesizable Amaranth components.

The blocks in `__all__` are public, and each can be used alone. All else is internal. From the outside in:

- `top` is what is exported and simulated, and `board.top` what goes into a bitstream. Both are built around `system`,
  which adds the registers of `register_map`, the buffers' RAM and the clock enable to a `core`.
- `core` joins compute units by channels, links and memory banks, and counts what they do.
- `compute_unit` is one copy of a kernel. Each of its pipelines has `stations` for control and a `datapath` for values.
"""

from .arithmetic import Divide, FloatAdd, FloatCompare, FloatMultiply, FloatToInt, IntToFloat, Multiply
from .channel import Channel
from .dispatcher import Dispatcher
from .link import Link

__all__ = [
    "Channel",
    "Dispatcher",
    "Divide",
    "FloatAdd",
    "FloatCompare",
    "FloatMultiply",
    "FloatToInt",
    "IntToFloat",
    "Link",
    "Multiply",
]
