"""One small design with a bit of everything that an engine handles, so that each simulator is built once."""

import numpy as np

import stallscope as ss
from stallscope.builder import finalize
from stallscope.schedule import build_schedule

COUNT = 24
PORT_WORDS = 40
LOAD, STORE, SPIN = range(3)
TX = 1


def design(first=0, depth=2):
    d = ss.Design(clock_mhz=250)
    wide = ss.vector(ss.uint(23), 3)
    rx = d.link("rx", ss.uint(12), data=np.arange(first, first + PORT_WORDS, dtype=np.uint16))
    tx = d.link("tx", wide, gbit_per_s=10, latency_ns=12)
    between = d.channel("between", ss.uint(24), depth=depth)
    source = d.buffer("source", ss.uint(24), COUNT, data=np.arange(first, first + COUNT, dtype=np.uint32) * 70_001)
    target = d.buffer("target", ss.u32, COUNT)

    @d.kernel
    def load(count: ss.i32):
        for i in range(count):
            between.write(source[i])

    @d.kernel
    def store(count: ss.i32, offset: ss.i64):
        for i in range(count):
            target[i + offset] = between.read()

    @d.kernel
    def spin(turns: ss.i64):
        for _ in range(turns):
            pass

    @d.kernel(autorun=True)
    def tally():
        # No reset clears this, so it would show a step taken before cycle 0.
        seen = ss.local(ss.uint(23), 4)
        value = rx.read()
        seen[value & 3] += value
        tx.write(wide(seen[value & 3]))

    return d


def schedule(**parameters):
    return build_schedule(finalize(design(**parameters)).network)
