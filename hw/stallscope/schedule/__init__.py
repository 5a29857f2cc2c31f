"""The one place that decides timing. The gateware and the model both read a `Schedule`, and add no rule."""

from .build import build_schedule
from .layout import launch_arguments
from .plan import Schedule

__all__ = ["Schedule", "build_schedule", "launch_arguments"]
