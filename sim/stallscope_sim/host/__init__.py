"""Runs the user's host functions against an engine, as an OpenCL runtime would. docs/host.md gives the rules.

Start at `execution.py`, whose loop lets the host and the engine take turns. A host function runs as a greenlet
(`threads.py`) and calls `api.py`, which checks each call and makes a command of it (`state.py`). `driver.py` starts a
command once its queue and events allow and its *lane*, a DMA engine or a kernel, is free (`lanes.py`). It reaches the
engine through `device.py`. After the run, `timeline.py` and `contents.py` read out the times and the data.
"""
