"""Jumps over the steady states of a run that computes only what steers control.

Suppose that a period takes the state from x to x + d, and the next from x + d to x + 2d, and that every comparison
comes out the same in both. Each number in the code is then linear in the count of periods, and so is the margin by
which each comparison holds. Until the first margin changes sign, k periods lead to x + kd.

Start at `skipper`, which takes a run forward with these:

- `seeker` looks for periods, with the guesses of `periods`.
- `probe` is a copy of the model's code that records the margins, and `instrumentation` makes it.
- `proof` checks a guess, and `snapshots` does the arithmetic on states.
- `routes` describes the way through some cycles. It may itself contain repeats, as nested loops need.
- `jumps` follows a route, and `island_jumps` one for each unconnected part of the design.
"""

from .probe import ProbeCode
from .run import Run
from .skipper import Skipper

__all__ = ["ProbeCode", "Run", "Skipper"]
