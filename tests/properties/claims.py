"""What must hold of every design, as functions of a random program."""

import random
from dataclasses import replace

from stallscope.builder import overriding_compiler
from stallscope.builder.compilers import options_in_force
from stallscope.design.compiler import COMPILER_NAMES, NATIVE, compiler_named
from stallscope.design.resources import Banks
from stallscope.schedule import with_depths
from stallscope_sim.model import Model, ModelCode
from stallscope_sim.rtl import open_rtl_engine
from tests.support.interpreter import interpret
from tests.support.observing import Launch, on_engine, on_gateware, on_model, schedule_of
from tests.support.rendering import design_of

INTEL = [name for name in COMPILER_NAMES if name.startswith("intel")]
# Short latencies keep the runs short, and slow banks make the arbiters work.
_BANKS = [Banks(2, None, 1), Banks(2, None, 3), Banks(2, 2.0, 7), Banks(2, 4.7, 2, 3, 5), Banks(2, 0.7, 12)]
_HASTY_INTEL = [replace(compiler_named(name), store_acknowledgement=2) for name in INTEL]
_HASTY_VITIS = replace(compiler_named("vitis"), store_acknowledgement=2)
# Intel's rules for global memory, at sizes that a random design's buffers outgrow.
_QUEUING = replace(
    NATIVE,
    fewest_merged_accesses=2,
    merges_into_streams=True,
    bank_queue_cycles=2,
    interleaves_banks=True,
    interleaved_switch_ns=2,
    dram_row_bytes=64,
    row_ns=20,
    cache_bytes=128,
)


def _banks(program):
    return random.Random(program.origin).choice(_BANKS)


def _design(program):
    """Half of the designs have the timing of one of Intel's compilers."""
    rng = random.Random(f"{program.origin} compiler")
    compiler = rng.choice(_HASTY_INTEL) if rng.random() < 0.5 else NATIVE
    with overriding_compiler(options_in_force(compiler).compiler):
        return design_of(program)


def _launches(program):
    return {kernel.name: Launch((), kernel.groups, kernel.local_size) for kernel in program.kernels if kernel.groups}


def _finished(schedule, seen):
    if launched := [plan for plan in schedule.kernels if not plan.kernel.autorun]:
        return len(seen.ends) == len(launched)
    sites = zip(schedule.sites, seen.counters.sites, strict=True)
    writer_is_blocked = any(site.op == "write" and counted.waiting for site, counted in sites)
    ports = zip(schedule.channels, seen.counters.channels, strict=True)
    return not writer_is_blocked and not any(
        counted.unsent or (plan.writer is None and counted.fill) for plan, counted in ports
    )


def _transfers(schedule, seen, op):
    totals = {}
    for site, counted in zip(schedule.sites, seen.counters.sites, strict=True):
        if site.op == op and counted.transfers:
            totals[site.target] = totals.get(site.target, 0) + counted.transfers
    return totals


def model_equals_gateware(program):
    schedule, launches = schedule_of(_design(program), banks=_banks(program)), _launches(program)
    seen = on_model(schedule, launches)
    assert seen.quiet and seen.fault is None
    assert on_gateware(schedule, launches) == seen


def stalling_pipelines_agree_in_model_and_gateware(program):
    with overriding_compiler(_HASTY_VITIS):
        model_equals_gateware(program)


def stalling_pipelines_finish_or_hang_whatever_the_timing(program):
    """With one schedule, the order of a stalling pipeline's accesses is fixed, so deeper channels never hurt."""
    with overriding_compiler(_HASTY_VITIS):
        design = design_of(program)
    schedule, launches = schedule_of(design, banks=_banks(program)), _launches(program)
    seen = on_model(schedule, launches)
    deeper = with_depths(schedule, {plan.channel.name: plan.depth + 3 for plan in schedule.channels})
    reads, more = (_transfers(schedule, each, "read") for each in (seen, on_model(deeper, launches)))
    assert all(more[name] >= count for name, count in reads.items())
    if any(site.op in ("load", "store") for site in schedule.sites):
        return
    for seed in (1, 2):
        assert _transfers(schedule, on_model(schedule, launches, seed=seed), "read") == reads


def queuing_banks_change_no_value_in_model_or_gateware(program):
    with overriding_compiler(_QUEUING):
        model_equals_gateware(program)
        pipelines_finish_with_the_same_values(program)


def external_memory_changes_no_value(program):
    dice, launches, expected = random.Random(program.origin), _launches(program), interpret(program)
    with overriding_compiler(dice.choice([NATIVE, _QUEUING])):
        schedule = schedule_of(design_of(program), banks=_banks(program), external_memory=True)
    if not any(schedule.memory.bank_bytes) or not expected.finished:
        return False
    seen = on_gateware(schedule, launches, dice=dice)
    assert seen.quiet and _finished(schedule, seen) and seen.buffers == expected.buffers
    for name, words in seen.outputs.items():
        assert words[: len(expected.outputs[name])] == expected.outputs[name]
    return True


def model_equals_the_verilog(program, engine="cocotb-icarus"):
    """Icarus has four states, so this also shows that no unknown value reaches control."""
    schedule, launches = schedule_of(_design(program), banks=_banks(program)), _launches(program)
    assert on_engine(open_rtl_engine(engine, schedule), schedule, launches) == on_model(schedule, launches)


def model_equals_verilator(program):
    model_equals_the_verilog(program, "verilator")


def the_model_has_one_answer(program):
    """Whether or not it is optimised, and whether or not it computes values."""
    schedule, launches = schedule_of(_design(program), banks=_banks(program)), _launches(program)
    seen = on_model(schedule, launches)
    assert on_model(schedule, launches, optimize_after=0) == seen
    assert on_model(schedule, launches, values=False).timing == seen.timing


def strict_order_equals_the_interpreter(program):
    schedule, expected = schedule_of(_design(program), strict=True), interpret(program)
    seen = on_model(schedule, _launches(program))
    assert seen.quiet and _finished(schedule, seen) == expected.finished
    assert _transfers(schedule, seen, "write") == {name: count for name, count in expected.writes.items() if count}
    assert seen.outputs.items() <= expected.outputs.items()
    if expected.finished:
        assert seen.buffers == expected.buffers


def pipelines_finish_with_the_same_values(program):
    """Whatever finishes in strict order finishes pipelined, and no value depends on timing."""
    expected = interpret(program)
    schedule = schedule_of(_design(program), banks=_banks(program))
    seen = on_model(schedule, _launches(program))
    assert seen.quiet
    for name, words in seen.outputs.items():
        assert words[: len(expected.outputs[name])] == expected.outputs[name]
    if expected.finished:
        assert _finished(schedule, seen)
        assert seen.buffers == expected.buffers


def jitter_changes_no_value(program):
    schedule, launches = schedule_of(_design(program), banks=_banks(program)), _launches(program)
    code = ModelCode(schedule, jitters=True)
    runs = [on_engine(Model(schedule, code=code, seed=n), schedule, launches, most_cycles=10**6) for n in range(4)]
    assert all(seen.quiet and (seen.buffers, seen.outputs) == (runs[0].buffers, runs[0].outputs) for seen in runs)


def deeper_channels_cost_no_cycles(program):
    design, launches, rng = _design(program), _launches(program), random.Random(program.origin)
    schedule = schedule_of(design, banks=_banks(program))
    if any(len(schedule.accesses_to(bank)) > 1 for bank in range(2)):
        return False
    deeper = {plan.channel.name: plan.depth + rng.choice([0, 1, 1, 2, 9]) for plan in schedule.channels}
    before = on_model(schedule, launches, values=False)
    after = on_model(schedule_of(design, banks=_banks(program), depths=deeper), launches, values=False)
    for name, cycle in before.ends.items():
        assert after.ends[name] <= cycle
    return True
