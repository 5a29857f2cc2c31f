"""Rounds of upload, compute and download. With several sets of buffers, transfers hide behind the kernel.

    stallscope run double_buffering -D sets=1               the mistake: each round waits for the last, nothing overlaps
    stallscope run double_buffering                         two sets: now the one DMA engine is the limit
    stallscope run double_buffering -D sets=4               so more sets gain nothing
    stallscope run double_buffering -D sets=3 -D engines=2  an engine each way and a set a stage: the kernel never waits

Add `--trace timeline.json` to see the rounds in Perfetto, or `--quirk dma-waits-for-kernel` to lose the overlap again.
"""

import numpy as np

import stallscope as ss


def design(sets=2, rounds=12, n=100_000, engines=1, transfer_us=10, launch_us=15):
    d = ss.Design(runtime=ss.Runtime(dma_engines=engines, transfer_us=transfer_us, launch_us=launch_us))
    word = ss.vector(ss.i32, 4)
    inputs = [d.buffer(f"input{k}", word, n, bank=0) for k in range(sets)]
    outputs = [d.buffer(f"output{k}", word, n, bank=1) for k in range(sets)]

    @d.kernel
    def add(source: ss.Global[word], target: ss.Global[word], amount: ss.i32):
        for i in range(n):
            target[i] = source[i] + amount

    @d.host
    def main(h):
        upload, compute, download = h.queue("upload"), h.queue("compute"), h.queue("download")
        block = np.arange(4 * n, dtype=np.int32).reshape(n, 4)
        results = []
        for turn in range(rounds):
            source, target = inputs[turn % sets], outputs[turn % sets]
            set_is_free = [results[turn - sets]] if turn >= sets else []
            sent = upload.write(source, block + turn, wait_for=set_is_free)
            added = compute.launch(add, source, target, 100 * turn, wait_for=[sent])
            results.append(download.read(target, wait_for=[added]))
        download.finish()
        for turn, result in enumerate(results):
            assert (result.data == block + 101 * turn).all()

    return d
