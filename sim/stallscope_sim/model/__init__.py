"""The fast model: native code, generated from the schedule, that equals the gateware.

Start at `engine`, which runs that code. `compiled` makes it, from these packages, each built on those before:

- `emit`: a layer over llvmlite, and the memory that holds a run's state.
- `parts`: for each block of the gateware, a class that emits its code.
- `whole`: puts the parts together into a function that runs one cycle, and the loops that Python calls.

`native` turns that into machine code, `stepper` calls it, and `readout` reads the counters. `livelock` and `skipping`
watch a run from outside, to prove that it never ends and to jump over its steady states.
"""

from .compiled import ModelCode
from .engine import Model

__all__ = ["Model", "ModelCode"]
