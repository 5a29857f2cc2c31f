"""Does the host's cost grow in proportion to its commands?

Each measurement runs in a new process, so that earlier ones do not raise its peak memory. A run of a few
commands, which holds start-up and compilation, is subtracted. Times are processor time.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import stallscope as ss
import stallscope_sim

IS_PACED = {"double-buffered": True, "all queued first": False}
_FEWEST_COMMANDS = 3_000
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def design(rounds: int, paced: bool) -> ss.Design:
    """A write, a launch and a read a round. A host that is not paced queues them all before the first starts."""
    d = ss.Design()
    sets = [(d.buffer(f"source{k}", ss.i32, 16), d.buffer(f"target{k}", ss.i32, 16)) for k in range(2)]

    @d.kernel
    def add(source: ss.Global[ss.i32], target: ss.Global[ss.i32], amount: ss.i32):
        for i in range(16):
            target[i] = source[i] + amount

    @d.host
    def main(h):
        upload, compute, download = h.queue("upload"), h.queue("compute"), h.queue("download")
        block, fetched = np.arange(16, dtype=np.int32), [[], []]
        for turn in range(rounds):
            source, target = sets[turn % 2]
            if paced:
                h.wait(fetched[turn % 2])
            sent = upload.write(source, block, wait_for=fetched[turn % 2])
            added = compute.launch(add, source, target, turn, wait_for=[sent])
            fetched[turn % 2] = [download.read(target, wait_for=[added])]
        download.finish()
        assert fetched[(rounds - 1) % 2][0].data[0] == rounds - 1

    return d


def cost(commands: int, paced: bool) -> tuple[float, int]:
    """Seconds and bytes, beyond those of a run of three commands."""
    samples = []
    # The first run only warms up the imports and the compiled code.
    for rounds in (1, 1, commands // 3):
        began = time.process_time()
        result = stallscope_sim.run(design(rounds, paced))
        assert result.verdict == "finished" and len(result.commands) == 3 * rounds
        samples.append((time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
    _, (short_time, short_peak), (long_time, long_peak) = samples
    return long_time - short_time, (long_peak - short_peak) * _BYTES_PER_RSS_UNIT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[30_000, 300_000], metavar="COMMANDS")
    sizes = parser.parse_args().sizes
    if min(sizes) < _FEWEST_COMMANDS:
        parser.error(f"fewer than {_FEWEST_COMMANDS:,} commands take too little time to measure")
    print(f"{'host':18}{'commands':>10}{'a second':>10}{'bytes each':>12}{'cost each, against the first':>30}")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for shape, paced in IS_PACED.items():
            rates = []
            for commands in sizes:
                seconds, size = pool.submit(cost, commands, paced).result()
                rates.append(commands / seconds)
                print(f"{shape:18}{commands:10,}{rates[-1]:10,.0f}{size / commands:12,.0f}{rates[0] / rates[-1]:30.2f}")


if __name__ == "__main__":
    main()
