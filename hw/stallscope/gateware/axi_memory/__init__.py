"""Banks of global memory behind AXI4 masters.

From the outside in: `external` joins them to a core, `bank` lets the sites take turns, `master` speaks AXI4 and keeps
reads and writes in order, and `bursts` gathers consecutive words.
"""
