"""The chain of `designs/chain.py` in SystemC and in SimPy. Each measure checks its sum, and gives seconds a cycle."""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import simpy

STAGES, DEPTH, LATENCY = 8, 16, 6
# The link's rate, as credit: it earns the first each cycle, and a word costs the second.
EARNED, PRICE = 3125, 5891


def _expected_sum(words: int) -> int:
    return (words * (words - 1) // 2 + STAGES * words) % 2**32


def build_systemc(folder: Path) -> Path | None:
    """The program, or None without a C++ compiler and SystemC."""
    if not shutil.which("c++"):
        return None
    command = ["c++", "-std=c++17", "-O3", Path(__file__).with_name("chain.cpp"), "-lsystemc", "-o", folder / "chain"]
    return None if subprocess.run(command, capture_output=True).returncode else folder / "chain"


def systemc_seconds(program: Path, words: int = 100_000) -> float:
    output = subprocess.run([program, str(words)], capture_output=True, text=True, check=True).stdout
    cycles, seconds, total = output.split()[-3:]
    assert int(total) == _expected_sum(words)
    return float(seconds) / int(cycles)


def simpy_seconds(words: int = 2_000) -> float:
    """The same model as chain.cpp's."""
    world, total = simpy.Environment(), np.zeros(8, np.uint32)
    hops = [simpy.Store(world, DEPTH + LATENCY * (hop > 0)) for hop in range(STAGES + 1)]

    def source():
        for i in range(words):
            yield hops[0].put(np.full(8, i, np.uint32))
            yield world.timeout(1)

    def stage(upstream, downstream):
        for _ in range(words):
            yield downstream.put((yield upstream.get()) + 1)
            yield world.timeout(1)

    def sink():
        credit = 0
        for _ in range(words):
            total[:] += yield hops[-1].get()
            cycles = -((credit - PRICE) // EARNED)
            credit += cycles * EARNED - PRICE
            yield world.timeout(cycles)

    for process in (source(), *(stage(*hops[number : number + 2]) for number in range(STAGES)), sink()):
        world.process(process)
    began = time.perf_counter()
    world.run()
    assert total[0] == _expected_sum(words)
    return (time.perf_counter() - began) / world.now
