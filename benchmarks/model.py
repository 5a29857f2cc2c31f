"""How much faster is the model than Verilator on the same design's Verilog?

    python benchmarks/model.py

Both compute every value, and neither can skip a cycle. Building and start-up are left out, by timing the middle of a
run. The engines take turns, and each is credited with its best turn, since a busy machine only ever slows one down.
"""

import time
from contextlib import closing

import stallscope as ss
from stallscope.builder import finalize
from stallscope.schedule import build_schedule
from stallscope_sim.model import Model
from stallscope_sim.rtl import open_rtl_engine

TURNS = 5
CYCLES_A_TURN = {"model": 5_000_000, "verilator": 250_000}


def chain(stages: int = 8, words: int = 10**9) -> ss.Design:
    """A source, a row of kernels on 256-bit words, a 40 Gbit/s link and a sink."""
    d = ss.Design(clock_mhz=294.55)
    word = ss.vector(ss.u32, 8)
    hops = [*d.channels("hop", word, stages, depth=16), d.link("wire", word, gbit_per_s=40)]
    total = d.buffer("total", word, 1)

    @d.kernel
    def source():
        for i in range(words):
            hops[0].write(word(i))

    for number in range(stages):

        @d.kernel(name=f"stage{number}")
        def stage():
            for _ in ss.loop(words, latency=6):
                hops[number + 1].write(hops[number].read() + 1)  # noqa: B023 (a kernel takes names as they stand)

    @d.kernel
    def sink():
        running = word(0)
        for _ in range(words):
            running += hops[-1].read()
        total[0] = running

    return d


def main() -> None:
    schedule = build_schedule(finalize(chain()).network)
    with closing(Model(schedule)) as model, closing(open_rtl_engine("verilator", schedule)) as verilator:
        engines = {"model": model, "verilator": verilator}
        rates = dict.fromkeys(engines, 0.0)
        for engine in engines.values():
            for kernel in range(len(schedule.kernels)):
                engine.start(kernel, [], (1, 1, 1))
        for turn in range(1, TURNS + 1):
            for name, engine in engines.items():
                began = time.perf_counter()
                engine.advance(turn * CYCLES_A_TURN[name], stop_when_quiet=True)
                rates[name] = max(rates[name], CYCLES_A_TURN[name] / (time.perf_counter() - began))
    for name, rate in rates.items():
        print(f"{name:10}{rate / 1e6:8.2f} million cycles a second")
    print(f"model / Verilator: {rates['model'] / rates['verilator']:.1f}")


if __name__ == "__main__":
    main()
