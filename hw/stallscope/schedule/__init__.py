"""The one place that decides timing. The gateware and the model both read a `Schedule`, and add no rule.

Its figures come from a `Compiler`. docs/timing.md gives the rules, and defines pipeline, step, site, station and
stretch.

To use a schedule, read `plan.py` (the whole design), `pipeline.py` (one pipeline) and `actions.py` (what a step does).

To see how one is made, start at `build.py`. It lays out memory (`layout.py`), converts link and bank rates
(`rates.py`), gives loads their caches (`caches.py`), and finds the equal bodies (`definitions.py`). `units.py` cuts one
of each into `processes/`, and takes those through four passes:

1. `analysis/` splits the loop tree into pipelines, and proves which memory accesses can touch the same element.
2. `lowering/` flattens each pipeline's loops into the actions of one step.
3. `ordering/` finds the order that those actions must keep, within a step and from step to step.
4. `timing/` gives them offsets (with `operators.py`), finds the II, and builds stations and interlocks.

`units.py` lists the passes as functions. It also tries which outer code is cheaper in a pipeline of its own.
`speculation.py` and `interleaving.py` need to know the IIs, so they rewrite a body and have it scheduled again.

`build.py` then chooses the depths that are left to the compiler (`deepening.py`), and warns where a vendor's timing
differs (`approximations.py`).
"""

from .build import UNBOUNDED, build_schedule, with_depths
from .layout import launch_arguments
from .plan import Schedule

__all__ = ["UNBOUNDED", "Schedule", "build_schedule", "launch_arguments", "with_depths"]
