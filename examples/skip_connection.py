"""A network's residual block: the skip connection must hold as much as the layers beside it take in.

    stallscope run skip_connection               a bypass that holds a row and more: finishes
    stallscope run skip_connection -D bypass=16  the mistake: a hang, and the depth that cures it
    stallscope size skip_connection --goal safe  the least depths that cannot hang

`centre` gives nothing until it has seen a whole row. Until then `add` cannot take that row from the bypass.
Its two loops take turns, which is why the block passes a value only in every other cycle.
"""

import numpy as np

import stallscope as ss


def design(rows=100, width=64, bypass=128):
    d = ss.Design(runtime=ss.Runtime(launch_us=1, transfer_us=1))
    n = rows * width
    x = np.random.default_rng(1).integers(-128, 128, (rows, width), dtype=np.int32)
    inputs, outputs = d.buffer("inputs", ss.i32, n, data=x.ravel()), d.buffer("outputs", ss.i32, n)
    raw, centred, active = (d.channel(name, ss.i32, depth=2) for name in ("raw", "centred", "active"))
    skip = d.channel("skip", ss.i32, depth=bypass)

    @d.kernel
    def fork():
        for i in range(n):
            value = inputs[i]
            raw.write(value)
            skip.write(value)

    @d.kernel(autorun=True)
    def centre():
        row, total = ss.local(ss.i32, width), 0
        for i in range(width):
            value = raw.read()
            row[i] = value
            total += value
        for i in range(width):
            centred.write(row[i] - total // width)

    @d.kernel(autorun=True)
    def relu():
        active.write(max(centred.read(), 0))

    @d.kernel
    def add():
        for i in range(n):
            outputs[i] = active.read() + skip.read()

    @d.host
    def main(h):
        h.queue("in").launch(fork)
        h.queue("out").launch(add)
        y = h.queue("out").read(outputs, blocking=True).data.reshape(rows, width)
        assert (y == x + np.maximum(x - x.sum(axis=1, keepdims=True) // width, 0)).all()

    return d
