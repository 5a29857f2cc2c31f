"""No jump may change a cycle or a counter."""

import random

import pytest

from tests.model.skipping.comparing import compare, eager, never, watch
from tests.model.skipping.steady_designs import design_from, random_arithmetic, random_network
from tests.support.observing import Launch, schedule_of


@pytest.mark.parametrize(("write", "count"), [(random_network, 12), (random_arithmetic, 20)])
def test_on_random_designs(write, count):
    shares = [compare(write, seed) for seed in range(count)]
    assert sum(share > 0.5 for share in shares) >= count // 3


TRAPS = {
    "a narrow type wraps": "ss.i16(i * 3) < 0",
    "an unsigned difference wraps": "ss.u32(9000 - i) > 20000",
    "a widened value wraps": "ss.i64(ss.u16(i * 5)) < 30000",
    "a value is met exactly": "i == 12345",
    "a large remainder wraps": "i % 9001 < 5000",
    "a remainder by an argument wraps": "i % (width * 1000) < 5000",
    "a quotient steps": "i // 7000 == 2",
    "a negative dividend changes sign": "(i - 15000) // 4000 == 0",
    "a shift steps": "i >> 13 == 1",
    "a high bit flips": "i & 0x2000 != 0",
    "scattered bits flip": "i & 0x5000 == 0x4000",
    "bits are set": "i | 0x1FFF == 0x3FFF",
    "a square grows": "i * i > 200_000_000",
    "a float grows": "ss.f32(i) > 12345.5",
    "a number is too large for a margin": "ss.u64(i) - 15000 > ss.u64(2**63)",
    "a wide number grows": "ss.uint(100)(i) > 12345",
    "two wide numbers cross": "ss.sint(65)(i - 15000) < ss.sint(65)(ss.u64(width))",
    "a wide number changes sign": "ss.uint(70)(i - 15000) < ss.uint(70)(ss.u64(width) * 10**6)",
    "a table is read further on": "table[i // 8000] == 1",
}


def _agreed_writes(source):
    schedule, launches = schedule_of(design_from(source)), {"kernel": Launch((9,))}
    skipping, _ = watch(schedule, launches, [10**7], budget=eager(random.Random(0)))
    assert skipping == watch(schedule, launches, [10**7], budget=never())[0]
    sites = zip(schedule.sites, skipping[-1][-1].sites, strict=True)
    return sum(counted.transfers for site, counted in sites if site.op == "write")


@pytest.mark.parametrize("condition", TRAPS.values(), ids=TRAPS)
def test_a_jump_ends_where_a_condition_changes(condition):
    transfers = _agreed_writes(f"""\
d = ss.Design()
port, table = d.link("port", ss.i32), np.array([0, 1, 0, 1], np.int32)
@d.kernel
def kernel(width: ss.i32):
    for i in range(30_000):
        if {condition}:
            port.write(1)
return d""")
    assert 0 < transfers < 30_000


@pytest.mark.parametrize(
    "condition",
    ["row * column > 50_000", "row + column > 450", "(row * 7 + column) % 1000 < 990", "column < row", "row % 5 == 0"],
)
def test_an_outer_jump_ends_where_any_trip_of_the_inner_loop_changes(condition):
    transfers = _agreed_writes(f"""\
d = ss.Design()
port = d.link("port", ss.i32)
@d.kernel
def kernel(width: ss.i32):
    for row in range(200):
        for column in range(400):
            if {condition}:
                port.write(1)
return d""")
    assert 0 < transfers < 80_000


def test_stores_that_steer_are_neither_skipped_nor_made_twice():
    transfers = _agreed_writes("""\
d = ss.Design()
port, count = d.link("port", ss.i32), d.buffer("count", ss.i32, 1)
@d.kernel
def kernel(width: ss.i32):
    for _ in range(50):
        for _ in range(count[0] + 300):
            port.write(1)
        count[0] += 1
return d""")
    assert transfers == 50 * 300 + sum(range(50))


def test_no_jump_passes_a_library_function_whose_struct_argument_grows(tmp_path):
    pair = "typedef struct { int first; int second; } pair;\n"
    (tmp_path / "late.c").write_text(pair + "int late(pair p) { return p.second >= 20000; }")
    (tmp_path / "k.cl").write_text(
        pair
        + """int late(pair p);
        #pragma OPENCL EXTENSION cl_intel_channels : enable
        channel int port __attribute__((io("port")));
        kernel void k() {
            for (int i = 0; i < 30000; i++) { pair p = {1, i}; if (late(p)) write_channel_intel(port, 1); }
        }"""
    )
    transfers = _agreed_writes(f"""\
d = ss.Design()
d.opencl({str(tmp_path / "k.cl")!r}, functions={{"late": (2, {str(tmp_path / "late.c")!r})}})
return d""")
    assert transfers == 10_000
