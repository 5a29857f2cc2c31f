"""Finds the least channel depths with which a design finishes, or runs at its full rate.

`docs/sizing.md` gives the method. Start at `sizer.py`, which sets the goal, and then `search.py`. Every run goes
through `trials.py`. `descent.py` finds depths of which none can be lowered, and `bounds.py` and `candidates.py` prove
that no others take fewer bits. For a large design, `recorded.py` solves on the record of one run instead.
`cure.py` is the quicker search for a hang's fix.
"""

from .result import Sizing
from .sizer import size

__all__ = ["Sizing", "size"]
