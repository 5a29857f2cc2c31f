"""Rows of stages, forks and links, with memory and a host in some. Run it to count the wrong bottlenecks:

python -m tests.analysis.bottleneck.random_networks FIRST_SEED COUNT
"""

import random
import sys

import stallscope as ss
from stallscope.builder import finalize
from stallscope_sim.analysis.bottleneck import find_bottleneck
from stallscope_sim.analysis.bottleneck.finding import Limitation
from stallscope_sim.analysis.bottleneck.relieved_designs import design_without
from stallscope_sim.simulation import Simulation

ITEMS = 4096


def network(seed, quickened=()):
    """The kernels that are `quickened` have no II, latency or pause."""
    rng = random.Random(seed)
    has_memory, has_host = rng.random() < 0.5, rng.random() < 0.3
    d = ss.Design(board="bittware-385a" if has_memory else None, compiler="native")
    names, kernels = iter(range(100)), []

    def pace():
        return rng.choice((1, 1, 1, 2, 3, 5)), rng.choice((0, 3, 20, 60))

    def channel():
        if rng.random() < 0.15:
            return d.link(
                f"wire{next(names)}", ss.u32, gbit_per_s=rng.choice((2, 4, 8)), latency_ns=rng.choice((0, 99))
            )
        return d.channel(f"c{next(names)}", ss.u32, depth=rng.choice((0, 2, 8, 32, 128)))

    def stage(inputs, outputs):
        (ii, latency), burst = pace(), rng.choice((ITEMS, ITEMS, 64))
        pause, first, last, one, other = (
            rng.choice((10, 100)) * (burst < ITEMS),
            inputs[0],
            inputs[-1],
            *outputs[:1],
            outputs[-1],
        )
        joins, forks = len(inputs) > 1, len(outputs) > 1

        if (name := f"k{next(names)}") in quickened:
            ii, latency, burst, pause = 1, 0, ITEMS, 0

        @d.kernel(name=name)
        def kernel():
            for _ in range(ITEMS // burst):
                for _ in ss.loop(burst, ii=ii, latency=latency):
                    value = first.read()
                    if joins:
                        value += last.read()
                    one.write(value)
                    if forks:
                        other.write(value)
                for _ in ss.loop(pause):
                    pass

        kernels.append(kernel)
        return outputs

    head = end = channel()
    for _ in range(rng.randint(1, 4)):
        if rng.random() < 0.5:
            (end,) = stage([end], [channel()])
        else:
            through, around = stage([end], [channel(), channel()])
            (end,) = stage([*stage([through], [channel()]), around], [channel()])
    tail, (reading, writing) = end, (rng.choice((1, 1, 16, 67)) for _ in range(2))
    inputs, outputs = (d.buffer(name, ss.u32, 67 * ITEMS, bank=rng.randrange(2)) for name in ("inputs", "outputs"))

    @d.kernel
    def source():
        for i in range(ITEMS):
            head.write(inputs[i * reading] if has_memory else i)

    @d.kernel
    def sink():
        for i in range(ITEMS):
            value = tail.read()
            if has_memory:
                outputs[i * writing] = value

    if has_host:
        rounds, moves = rng.randint(1, 3), rng.random() < 0.5

        @d.host
        def main(h):
            queues = [h.queue(f"q{k}") for k in range(len(kernels) + 2)]
            for _ in range(rounds):
                if moves:
                    queues[0].write(inputs, [0] * (67 * ITEMS))
                for queue, kernel in zip(queues, (source, *kernels, sink), strict=True):
                    queue.launch(kernel)
                queues[-1].finish()

    return d


def wrong_blame(seed):
    """None if relieving all that is named gains 1%, or if nothing is named and the run is near its full rate."""
    simulation = Simulation(finalize(network(seed)), values=False)
    result = simulation.run()
    assert result.verdict == "finished"
    if not (finding := find_bottleneck(simulation, result)):
        return None if result.cycles < 1.12 * result.sites[-1].transfers else "nothing is named"
    kernels = [each for each in finding.suspects if each.limitation in (Limitation.KERNEL_PACE, Limitation.STEP_COUNT)]
    simulation = Simulation(finalize(network(seed, [each.name for each in kernels])), values=False)
    relieved = design_without([each for each in finding.suspects if each not in kernels], simulation)
    if isinstance(relieved, str):
        return f"{finding.bottleneck}: {relieved}"
    cycles = Simulation(relieved.program, depths=relieved.depths, values=False).rerun().cycles
    return f"{finding.bottleneck}: {result.cycles} -> {cycles}" if cycles > 0.99 * result.cycles else None


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    wrong = [print(seed, why) for seed in range(first, first + count) if (why := wrong_blame(seed))]
    print(f"{len(wrong)} of {count} are wrong")
