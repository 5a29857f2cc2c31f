"""Explains a hang from the final state of one run: who waits for what, and the cause. It makes no further run.

Start at `chain.py`. It walks a graph of the `nodes.py`, whose edges come from `waits.py` for the host and from
`kernel_waits.py` for kernels and channels. The fix is found later, by `remedies`.
"""
