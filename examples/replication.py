"""More compute units help only if work reaches all of them, in the order in which their results are collected.

    stallscope run replication -D task=true                a task is one work-group, so 7 of its 8 units stay idle
    stallscope run replication                             a feeder deals items to 8 autorun units: an item a cycle
    stallscope run replication -D blocks=true              it fills one unit after another instead: a hang
    stallscope run replication -D blocks=true -D items=32  the same mistake, hidden because the channels hold it all

Squaring stands in for any work that takes a new item only every 8 cycles.
"""

import numpy as np

import stallscope as ss

CYCLES_PER_ITEM = 8


def design(units=8, items=8_000, blocks=False, task=False):
    if units < 1 or items % units:
        raise ValueError(f"{items} items cannot be shared evenly among {units} units")
    d = ss.Design(runtime=ss.Runtime(launch_us=1, transfer_us=1))
    squares = d.buffer("squares", ss.u32, items)
    if task:
        launches = [(replicated_task(d, squares, units), items)]
    else:
        launches = [(kernel, items // units) for kernel in feeder_and_gatherer(d, squares, units, blocks)]

    @d.host
    def main(h):
        done = [h.queue(f"q{n}").launch(kernel, count) for n, (kernel, count) in enumerate(launches)]
        result = h.queue("q0").read(squares, wait_for=done, blocking=True).data
        assert (result == np.arange(items, dtype=np.uint32) ** 2).all()

    return d


def replicated_task(d, squares, units):
    @d.kernel(units=units)
    def square(count: ss.i32):
        for i in ss.loop(count, ii=CYCLES_PER_ITEM):
            squares[i] = ss.u32(i) * ss.u32(i)

    return square


def feeder_and_gatherer(d, squares, units, blocks):
    """Unit u works on the `share` items from u * share on."""
    jobs = d.channels("jobs", ss.u32, units, depth=4)
    results = d.channels("results", ss.u32, units, depth=4)

    @d.kernel
    def feed(share: ss.i32):
        if blocks:
            for unit in range(units):
                for k in range(share):
                    jobs[unit].write(unit * share + k)
        else:
            for k in range(share):
                for unit in range(units):
                    jobs[unit].write(unit * share + k)

    @d.kernel(autorun=True, units=units)
    def square():
        for _ in ss.loop(1, ii=CYCLES_PER_ITEM):
            number = jobs[ss.compute_id()].read()
            results[ss.compute_id()].write(number * number)

    @d.kernel
    def gather(share: ss.i32):
        for k in range(share):
            for unit in range(units):
                squares[unit * share + k] = results[unit].read()

    return feed, gather
