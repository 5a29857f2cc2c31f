"""The one place that decides timing. The gateware and the model both read a `Schedule`, and add no rule."""

from .build import UNBOUNDED, build_schedule, with_depths
from .layout import launch_arguments
from .plan import Schedule

__all__ = ["UNBOUNDED", "Schedule", "build_schedule", "launch_arguments", "with_depths"]
