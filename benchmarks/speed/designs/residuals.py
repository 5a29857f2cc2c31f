"""Forks and joins in a row, for sizing."""

import random

import stallscope as ss

_WORDS = (ss.u8, ss.u16, ss.u32, ss.u64)


def design(blocks: int = 50, n: int = 1_024, depth: int = 0, seed: int = 1) -> ss.Design:
    """Residual blocks in a row, of four channels each.

    In each, a stream forks, and joins again after one branch has been through a pipeline of some latency. In every
    third block that branch gathers a whole window before it answers, so too shallow a bypass is a deadlock.
    A slow block in the middle makes the problem harder: peak fills before it are twice the need, and channels compete
    for the slack.
    """
    d, rng = ss.Design(), random.Random(seed)
    feeds = [d.channel(f"feed{k}", ss.u32, depth) for k in range(blocks)]
    for k, feed in enumerate(feeds):
        word, window = rng.choice(_WORDS), rng.choice((4, 8, 16, 32)) if k % 3 == 0 else 1
        onward, ii = feeds[k + 1] if k + 1 < blocks else None, 2 if k == blocks // 2 else 1
        _add_block(d, k, feed, onward, word, n, depth, window, ii, rng.randint(4, 100))
    first = feeds[0]

    @d.kernel
    def source():
        for i in range(n):
            first.write(i)

    return d


def _add_block(d, k, feed, onward, word, n, depth, window, ii, latency):
    """Block `k` reads `n` values from `feed`, and writes their sums to `onward`, unless that is None."""
    into, back, around = (d.channel(f"{name}{k}", word, depth) for name in ("into", "back", "around"))

    @d.kernel(name=f"fork{k}")
    def fork():
        for _ in range(n):
            value = feed.read()
            into.write(value)
            around.write(value)

    @d.kernel(name=f"branch{k}")
    def branch():
        for i in ss.loop(n + window - 1, ii=ii, latency=latency):
            value = word(0)
            if i < n:
                value = into.read()
            if i >= window - 1:
                back.write(value + 1)

    is_last = onward is None

    @d.kernel(name=f"join{k}")
    def join():
        for _ in range(n):
            value = back.read() + around.read()
            if not is_last:
                onward.write(value)
