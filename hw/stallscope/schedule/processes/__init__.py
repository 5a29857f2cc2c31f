"""Divides a body into processes, so that its loops overlap as the compiler's do.

The code after a loop can run beside that loop's next run, unless the next run needs something from it. So a body is
cut in two, again and again, and each half keeps the loops around the cut:

    for b:                      for b:                  for b:
        for k: A       ->           for k: A                receive
        for k: B                    send                    for k: B

- `splitting` tries the cuts. Start there.
- `divisions` lists the places at which a cut gains.
- `hazards` finds what the two sides share, and so whether the first must wait for the second.
- `claims` gives each trip in flight a copy of its arrays, and bounds the trips in flight.
- `turns` takes out a loop in which work-items take turns, as a third process.
- `slots` does the same for the runs of a task's inner loop.
- `serial` keeps apart the runs of an inner loop that the compiler does not overlap.
- `cutting` makes the two halves, and the internal channels between them.
"""

from .splitting import processes_of, shared_arrays

__all__ = ["processes_of", "shared_arrays"]
