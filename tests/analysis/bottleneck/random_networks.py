"""Rows of stages, forks and links, with memory and a host in some. Run it to count the wrong bottlenecks:

python -m tests.analysis.bottleneck.random_networks FIRST_SEED COUNT
"""

import random
import sys

import stallscope as ss
import stallscope_sim

ITEMS = 4096


def network(seed):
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

        @d.kernel(name=f"k{next(names)}")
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
    """None if relieving what is named gains 1%, or if nothing that could be relieved is named."""
    result = stallscope_sim.run(network(seed), explain=True, timing_only=True)
    assert result.verdict == "finished"
    named = result.bottleneck
    if named and named.relief.cycles is not None and named.relief.cycles > 0.99 * result.cycles:
        return (
            f"{named.kind} {named.name}: {named.reason} {result.cycles} -> {named.relief.cycles}, {named.relief.next}"
        )
    return None


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    wrong = [print(seed, why) for seed in range(first, first + count) if (why := wrong_blame(seed))]
    print(f"{len(wrong)} of {count} are wrong")
