"""The fast model: native code, generated from the schedule, that equals the gateware."""

from .compiled import ModelCode
from .engine import Model

__all__ = ["Model", "ModelCode"]
