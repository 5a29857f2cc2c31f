"""Reads a Vitis HLS design as kernels, channels and buffers.

1. `projects` reads what a project says, and `source` compiles its files, with our own headers in `include`.
2. The C front end lowers the whole top function. `scopes.py` and `loops.py` decide what its pragmas make of each loop,
   and `environment.py` what the calls of our headers mean.
3. `elaboration.py` has `dataflow` divide that code into processes, and makes a kernel of each.
"""
