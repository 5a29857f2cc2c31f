"""Tries the claims on many more random designs than the tests do, on every core.

python -m tests.properties.soak FIRST_SEED COUNT [CLAIM...] [IDIOM...]

Every other design is built on an idiom of tuned kernels. Naming some of `idioms.KINDS` tries only those.
Half of the designs are timed by one of Intel's compilers.
"""

import gc
import os
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from stallscope.design.spelling import no_such
from stallscope_sim.engine.machine import usable_cores
from tests.properties import claims
from tests.support.generator import random_program
from tests.support.idioms import KINDS, random_idiom
from tests.support.watching import verified_passes

CLAIMS = (
    "model_equals_gateware",
    "stalling_pipelines_agree_in_model_and_gateware",
    "stalling_pipelines_finish_or_hang_whatever_the_timing",
    "queuing_banks_change_no_value_in_model_or_gateware",
    "external_memory_changes_no_value",
    "model_equals_the_verilog",
    "model_equals_verilator",
    "the_model_has_one_answer",
    "strict_order_equals_the_interpreter",
    "pipelines_finish_with_the_same_values",
    "jitter_changes_no_value",
    "deeper_channels_cost_no_cycles",
)
# Each batch has new processes, so that what LLVM and Amaranth keep does not pile up.
_BATCH = 500


def trial(name, kinds, seed):
    """True if the claim holds, False if it does not apply, or else a line that says how it failed."""
    # Elaboration makes millions of objects that all stay alive, and collecting among them takes a third of the time.
    gc.set_threshold(200_000)
    if kinds or seed % 2:
        program = random_idiom(seed, kinds[seed % len(kinds)] if kinds else None)
    else:
        program = random_program(seed, steps=1 + seed // 2 % 8, non_blocking="model" in name and seed % 3 == 0)
    try:
        with verified_passes():
            return getattr(claims, name)(program) is not False
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"seed {seed}: {name}({program}): {error!r:.200} at {place.filename}:{place.lineno}"


def soak(name, kinds, seeds):
    """The number of failures."""
    outcomes, began = Counter(), sum(os.times()[:4])
    for start in range(0, len(seeds), _BATCH):
        with ProcessPoolExecutor(usable_cores()) as pool:
            for outcome in pool.map(partial(trial, name, kinds), seeds[start : start + _BATCH]):
                outcomes[outcome if isinstance(outcome, bool) else "failed"] += 1
                if isinstance(outcome, str):
                    print(outcome, flush=True)
        seconds = (sum(os.times()[:4]) - began) / outcomes.total()
        tally = f"held for {outcomes[True]:,} of {outcomes.total():,} designs, and failed for {outcomes['failed']:,}"
        print(f"{name} {tally}; {seconds:.2f} CPU seconds a design", flush=True)
    return outcomes["failed"]


def main(first, count, *names):
    if unknown := [name for name in names if name not in (*CLAIMS, *KINDS)]:
        return no_such("claim or idiom", unknown[0], [*CLAIMS, *KINDS])
    kinds, names = [name for name in names if name in KINDS], [name for name in names if name in CLAIMS]
    seeds = range(int(first), int(first) + int(count))
    return int(sum(soak(name, kinds, seeds) for name in names or CLAIMS) > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
