"""Engines that simulate the design's Verilog."""

from stallscope_sim.rtl.open import RTL_ENGINES, open_rtl_engine

__all__ = ["RTL_ENGINES", "open_rtl_engine"]
