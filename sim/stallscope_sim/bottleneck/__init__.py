"""What limits a run, apart from its victims, and what relieving it gains."""

from .relief import measure_relief
from .search import find_bottleneck

__all__ = ["find_bottleneck", "measure_relief"]
