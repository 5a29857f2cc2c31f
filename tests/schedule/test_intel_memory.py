"""Global memory under Intel's compilers: streams, interleaving, rows and caches."""

import random

import numpy as np
import pytest

import stallscope as ss
import stallscope_sim
from stallscope.design.resources import Banks
from stallscope.schedule import launch_arguments
from stallscope.schedule.actions import GlobalLoad
from stallscope_sim.model import Model, ModelCode
from stallscope_sim.rtl import open_rtl_engine
from tests.support.observing import Launch, on_both, on_engine, on_gateware, on_model, schedule_of

HEAD = "kernel void k(global const int *restrict a, global const int *restrict b, global int *restrict o, int n)"
QUICK = Banks(2, 9.0, 5, switch_ns=1, gather_ns=1)


@pytest.fixture
def design(tmp_path):
    def made(body, count=4096, *, head=HEAD, banks=(None, None, None), data=False, host=None, **options):
        (file := tmp_path / "k.cl").write_text(f"{head} {{\n{body}\n}}\n")
        d = ss.Design(**options)
        d.opencl(file)
        buffers = []
        for seed, (name, bank) in enumerate(zip("abo", banks, strict=True)):
            numbers = np.random.default_rng(seed).integers(0, count, count) if data and name != "o" else None
            buffers.append(d.buffer(name, ss.i32, count, data=numbers, bank=bank))
        d.host(lambda h: host and host(h, *buffers))
        return d

    return made


def launch(schedule, n):
    return {"k": Launch((*schedule.network.buffers, n))}


def pace(d, n=20_000):
    """Cycles a trip, beyond those of a short run."""
    schedule = schedule_of(d)
    code = ModelCode(schedule, values=False)
    short, long = (run_to_its_end(Model(schedule, code=code), schedule, each) for each in (n, 2 * n))
    return (long - short) / n


def run_to_its_end(model, schedule, n):
    model.start(0, launch_arguments(schedule, 0, (*schedule.network.buffers, n)), (1, 1, 1))
    stop = model.advance(None, stop_when_quiet=True)
    assert stop.ended and stop.fault is None
    return stop.cycle


def loads(d):
    return [each.site for each in schedule_of(d).sites if isinstance(each.site, GlobalLoad)]


def loop(body):
    return f"for (int i = 0; i < n; i++) {{ {body} }}"


def unrolled(count, body):
    return f'_Pragma("unroll") for (int j = 0; j < {count}; j++) {body}'


@pytest.mark.parametrize("count", [2, 3, 5, 7])
def test_neighbours_are_one_stream(design, count):
    d = design(
        loop(f"int s = 0; {unrolled(count, f's += a[{count} * i + j];')} o[i] = s;"), 1 << 19, board="bittware-385a"
    )
    assert sum(not load.joins_stream for load in loads(d)) == 1
    assert pace(d) == pytest.approx(1, abs=0.005)


def test_an_unaligned_stream_is_as_fast_as_an_aligned_one(design):
    def copying(start):
        body = loop(unrolled(16, f"o[{start} + 16 * i + j] = a[{start} + 16 * i + j];"))
        return pace(design(body, 1 << 20, board="bittware-385a", banks=(0, 0, 1)))

    assert copying("(n & 3) + 5") == pytest.approx(copying("0"), rel=0.001)
    assert copying("0") == pytest.approx(64 * 0.3 / 16.3, rel=0.005)


def test_banks_are_interleaved_unless_a_buffer_names_one(design):
    body = loop(unrolled(16, "o[16 * i + j] = 0;"))
    assert pace(design(body, 1 << 20, board="bittware-385a")) == 1
    assert pace(design(body, 1 << 20, board="bittware-385a", banks=(1, None, None))) > 1.17
    assert pace(design(body, 1 << 20, board="bittware-385a", compiler="native")) > 1.17


@pytest.mark.parametrize(("board", "ns"), [("bittware-385a", 10.8), ("bittware-520n", 8.1), (None, 10.8)])
def test_a_scattered_access_opens_a_row(design, board, ns):
    d = design(loop("o[i * 2654435761u >> 8] = i;"), 1 << 24, board=board, banks=(0, 0, 0))
    assert pace(d) == pytest.approx(ns * 0.3, rel=0.005)


def test_a_stride_within_a_row_costs_a_word_and_native_knows_no_rows(design):
    assert pace(design(loop("o[256 * i] = i;"), 1 << 24, banks=(0, 0, 0))) == 1
    assert pace(design(loop("o[i * 2654435761u >> 8] = i;"), 1 << 24, compiler="native")) == 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (loop("o[i] = a[i];"), 1),
        (loop("for (int j = 0; j < n; j++) o[i * n + j] = a[i * n + j];"), 1),
        (loop("for (int j = 0; j < 100; j++) o[j] = a[100 * i + j];"), 1),
        (loop("for (int j = 0; j < n; j++) o[j] = a[i];"), 1),
        ("o[get_global_id(0)] = a[get_global_id(0)];", 1),
        (loop("for (int j = 0; j < n; j++) o[i * n + j] = a[j];"), 1024),
        (loop("for (int j = 0; j < n; j++) o[i * n + j] = a[i + j];"), 1024),
        (loop("for (int j = 0; j < n; j++) o[i * n + j] = a[j * n + i];"), 1024),
        (loop("o[i] = a[b[i]];"), 1024),
        (loop("o[i] = a[i % 300];"), 1024),
        (loop("o[i] = ((volatile global const int *)a)[b[i]];"), 1),
        (loop("o[i] = o[b[i]];"), 1),
    ],
)
def test_a_load_that_may_come_back_to_a_word_has_a_cache(design, body, words):
    assert max(load.words for load in loads(design(body, 1 << 20))) == words


def test_a_kernel_that_may_be_handed_a_buffer_has_no_cache(design):
    head = f'channel int ready __attribute__((io("in")));\n{HEAD}'
    for fence, words in (("", 1024), ("mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE);", 1)):
        d = design(loop(f"int at = read_channel_intel(ready); {fence} o[i] = a[at];"), 1 << 20, head=head)
        assert loads(d)[0].words == words


@pytest.mark.parametrize(("space", "fits"), [("global const", 14), ("constant", 12)])
def test_a_table_is_fast_while_it_fits_its_cache(design, space, fits):
    def looking_up(bits):
        body = loop(f"o[i] = a[i * 2654435761u >> {32 - bits}];")
        return pace(design(body, 1 << 16, head=HEAD.replace("global const", space, 1), banks=(0, 1, 1)))

    assert looking_up(fits) == 1
    assert looking_up(fits + 2) > 1.5


def test_a_launch_empties_the_caches(design):
    seen = []

    def main(h, a, b, o):
        q = h.queue("q")
        for number in (3, 4):
            q.write(a, np.full(64, number, np.int32))
            q.launch("k", a, b, o, 64)
            seen.append(q.read(o))
        q.finish()
        seen[:] = [set(each.data) for each in seen]

    stallscope_sim.run(design(loop("o[i] = a[b[i]];"), 64, host=main))
    assert seen == [{3}, {4}]


MIXED = loop(
    "o[3 * i] = a[b[i] % 100] + b[2 * i + 7] + b[2 * i + 8]; o[3 * i + 1] = a[b[i]];"
    "if (i % 5 == 0) o[3 * i + 2] = atomic_add(&o[4000 + (b[i] & 3)], i);"
)


def mixed_values(schedule, n):
    a, b = (buffer.data.view(np.int32).ravel().tolist() for buffer in schedule.network.buffers[:2])
    o = [0] * len(a)
    for i in range(n):
        o[3 * i], o[3 * i + 1] = a[b[i] % 100] + b[2 * i + 7] + b[2 * i + 8], a[b[i]]
        if i % 5 == 0:
            o[3 * i + 2] = o[4000 + (b[i] & 3)]
            o[4000 + (b[i] & 3)] += i
    return o


@pytest.mark.parametrize("banks", [(None, None, None), (0, 0, 1)])
def test_the_gateware_keeps_these_rules_too(design, banks):
    schedule = schedule_of(design(MIXED, data=True, banks=banks), banks=QUICK)
    assert on_both(schedule, launch(schedule, 20)).buffers["o"] == mixed_values(schedule, 20)


def test_and_so_does_its_verilog(design):
    body = loop("o[i] = a[b[i]] + b[2 * i + 7] + b[2 * i + 8];")
    schedule = schedule_of(design(body, 64, data=True), banks=QUICK)
    launches = launch(schedule, 20)
    assert on_engine(open_rtl_engine("cocotb-icarus", schedule), schedule, launches) == on_model(schedule, launches)


def test_external_memory_costs_time_and_changes_no_value(design):
    schedule = schedule_of(design(MIXED, data=True), banks=QUICK, external_memory=True)
    launches = launch(schedule, 12)
    prompt, late = on_model(schedule, launches), on_gateware(schedule, launches, dice=random.Random(1))
    assert late.buffers["o"] == mixed_values(schedule, 12)
    assert late.quiet and late.ends["k"] > prompt.ends["k"]


@pytest.mark.parametrize(
    "body",
    [loop("o[i] = a[i] + b[3 * i] + b[3 * i + 1];"), loop("o[i] = a[i & 1023];")],
)
def test_streams_are_still_skipped(design, body):
    schedule = schedule_of(design(body, 1 << 28, board="bittware-385a"))
    model = Model(schedule, code=ModelCode(schedule, values=False))
    assert run_to_its_end(model, schedule, 1 << 26) == pytest.approx(1 << 26, rel=0.001)
    assert model._stepper.stepped < 1 << 22
