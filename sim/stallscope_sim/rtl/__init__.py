"""Engines that simulate the design's Verilog.

Start with `open`. It gets the text from `verilog`, builds a simulator with `harness` or `cocotb_builds`, and starts
that as a `child` process, which serves the protocol of `wire`. `register_engine` turns the engine's calls into
accesses to the design's registers over a `bus`, and `engine` adds the stream ports.
"""

from stallscope_sim.rtl.open import RTL_ENGINES, open_rtl_engine

__all__ = ["RTL_ENGINES", "open_rtl_engine"]
