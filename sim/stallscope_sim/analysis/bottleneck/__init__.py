"""Names what limits a run, and measures what relieving it gains. `docs/bottlenecks.md` gives the method.

Start at `search.py`. It follows the critical path through the host (`host_path.py`) and the device (`device_path.py`).
`suspects.py` finds whose waits on it would gain most, and `evidence.py` words them. For `--explain`, `relief.py` runs
one of the `relieved_designs.py`.
"""

from .relief import measure_relief
from .search import find_bottleneck

__all__ = ["find_bottleneck", "measure_relief"]
