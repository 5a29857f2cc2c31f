import numpy as np
import pytest

import stallscope as ss
from stallscope_sim.engine.result import Thing
from tests.host.bench import Bench


def test_a_kernel_starts_in_the_first_whole_cycle_after_the_launch_cost():
    free, odd, usual = (Bench(launch_us=us).run(lambda h: h.queue("q").launch("nothing")) for us in (0, 0.011, 15))
    assert (odd.cycles - free.cycles, usual.cycles - free.cycles) == (2, 1500)
    assert (usual.commands[0].start_us, usual.commands[0].end_us) == (0, usual.cycles / 100)


def test_launches_of_one_kernel_run_in_turn_with_their_own_arguments():
    result = Bench("spin").run(lambda h: [h.queue(f"q{us}").launch("spin", us) for us in (30, 5)])
    first, second = result.commands
    assert second.start_us == first.end_us and int(second.end_us) == 35
    assert second.waited_for == Thing("kernel", "spin")
    assert result.kernels[0].launches == 2


def test_a_channel_keeps_its_contents_from_launch_to_launch():
    bench = Bench("send", "take")

    def main(h):
        q = h.queue("q")
        q.launch("send", 3)
        q.launch("take", bench.a, 2)
        q.launch("send", 2)
        q.launch("take", bench.b, 3)

    result = bench.run(main)
    assert (list(result.data["a"][:2]), list(result.data["b"][:3])) == ([0, 1], [2, 0, 1])


def test_arguments_of_every_kind_arrive():
    bench = Bench()
    pair = ss.struct(whole=ss.i8, lanes=ss.vector(ss.f32, 2))
    out = bench.design.buffer("out", ss.f32, 4)

    @bench.design.kernel
    def show(number: ss.i16, real: ss.f32, both: pair):
        out[0] = ss.f32(number)
        out[1] = real
        out[2] = ss.f32(both.whole)
        out[3] = both.lanes[1]

    result = bench.run(lambda h: h.queue("q").launch(show, -300, 1.7, (np.int64(-2), [0.5, 2.5])))
    assert list(result.data["out"]) == [-300, np.float32(1.7), -2, 2.5]


@pytest.mark.parametrize(
    ("sizes", "units_used"),
    [
        ({"global_size": 256}, 1),
        ({"global_size": 258}, 2),
        ({"global_size": 257}, 4),
        ({"global_size": 12, "local_size": 4}, 3),
        ({"global_size": (128, 6)}, 3),
    ],
)
def test_the_work_group_is_by_default_the_largest_divisor_up_to_256(sizes, units_used):
    bench = Bench()
    seen = bench.design.buffer("seen", ss.i32, 300)

    @bench.design.kernel(units=4)
    def mark():
        seen[ss.global_id()] = 1

    result = bench.run(lambda h: h.queue("q").launch(mark, **sizes))
    assert result.data["seen"].sum() == np.ravel(sizes["global_size"])[0]
    assert sum(unit.busy_cycles > 0 for unit in result.kernels) == units_used
    assert [warning.code for warning in result.warnings] == ["idle-units"] * (units_used < 4)


def test_a_buffer_may_go_by_two_names_only_if_it_is_not_written():
    bench, accepted = Bench(), []
    a, b = bench.a, bench.b

    @bench.design.kernel
    def mix(one: ss.Global[ss.i32], other: ss.Global[ss.i32]):
        b[0] = one[0] + other[1] + a[2]

    def main(h):
        accepted.append(h.queue("q").launch(mix, a, a))
        h.queue("q").launch(mix, a, b)

    with pytest.raises(ss.StallscopeError, match="would write buffer 'b' while using it both directly and as 'other'"):
        bench.run(main)
    assert accepted
