"""Divides the code of the top function, with everything inlined, into the processes that run side by side.

1. `ownership.py` gives each statement to a process, by the calls that it was inlined from.
2. `handover.py` adds the channels by which processes start each other and pass arrays on.
3. `projection.py` gives each process its own body, and channels for the values that it needs from others.
"""
