import sys
from contextlib import closing

import numpy as np
import pytest

import stallscope as ss
from stallscope.builder import finalize
from stallscope.schedule import build_schedule
from stallscope_sim.host.execution import Execution
from stallscope_sim.model import Model
from tests.host.bench import TEN, Bench

FOREIGN = Bench("spin")

# Each mistake lies on one line, which its error must name.
MISTAKES = [
    (lambda h, q, b: (q.release(), q.marker()), "queue 'q' was released on line"),
    (lambda h, q, b: (q.release(), q.release()), "was released"),
    (lambda h, q, b: h.queue("q", out_of_order=True), "exists with out_of_order=False"),
    (lambda h, q, b: h.queue(3), "named by a string"),
    (lambda h, q, b: q.launch("ad"), "did you mean 'add'"),
    (lambda h, q, b: q.launch(b.a), "not buffer 'a'"),
    (lambda h, q, b: q.launch(FOREIGN.kernels.spin, 1), "not part of this design"),
    (lambda h, q, b: q.launch("forever"), "autorun"),
    (lambda h, q, b: q.launch("add", b.a), r"takes 3 arguments \(source, target, amount\), but the launch gives 1"),
    (lambda h, q, b: q.launch("add", b.a, TEN, 1), "'target' .* must be a buffer"),
    (lambda h, q, b: q.launch("add", b.a, b.floats, 1), "needs a buffer of i32, but 'floats' holds f32"),
    (lambda h, q, b: q.launch("add", b.a, b.b, b.a), "must be a value of type i32"),
    (lambda h, q, b: q.launch("add", b.a, b.b, TEN), "of type i32, not a value of type ndarray"),
    (lambda h, q, b: q.launch("add", b.a, b.b, 2**31), "to 2147483647, not 2147483648"),
    (lambda h, q, b: q.launch("add", b.a, b.b, 1.5), "float"),
    (lambda h, q, b: q.launch("add", b.a, b.a, 1), "as 'source' and as 'target'"),
    (lambda h, q, b: q.launch("add", b.a, b.b, 1, global_size=4), "it is a task"),
    (lambda h, q, b: q.launch("items"), "give its launch a global_size"),
    (lambda h, q, b: q.launch("items", global_size=2**31), "at most 2147483647"),
    (lambda h, q, b: q.launch("items", global_size=4.0), "whole number"),
    (lambda h, q, b: q.launch("items", global_size=(1, 1, 1, 1)), "1, 2 or 3 dimensions"),
    (lambda h, q, b: q.launch("items", global_size=10, local_size=4), "must divide"),
    (lambda h, q, b: q.launch("items", global_size=(4, 2), local_size=4), "as many dimensions"),
    (lambda h, q, b: q.write(b.a, TEN, offset=1), "10 elements from offset 1 runs past the end of 'a'"),
    (lambda h, q, b: q.write(b.a, TEN[:3], count=4), "only 3 elements"),
    (lambda h, q, b: q.write(b.a, TEN / 2), "floats"),
    (lambda h, q, b: q.read(b.a, count=11), "past the end"),
    (lambda h, q, b: q.read(b.a, offset=11), "past the end"),
    (lambda h, q, b: q.read(b.a, offset=-1), "offset must be a whole number from 0"),
    (lambda h, q, b: q.read(FOREIGN.a), "not part of this design"),
    (lambda h, q, b: q.read(b.a, block=True), "no parameter 'block': did you mean 'blocking'"),
    (lambda h, q, b: h.compute(5), "this call of compute does not fit"),
    (lambda h, q, b: q.map(b.a, count=0), "at least one element"),
    (lambda h, q, b: q.unmap(b.a), "not mapped"),
    (lambda h, q, b: (q.map(b.a, wait_for=[h.user_event("e")]), h.queue("r").unmap(b.a)), "before its map has ended"),
    (lambda h, q, b: q.marker().data, "only a read or a map"),
    (lambda h, q, b: q.marker(wait_for=q.marker()), r"list of events, such as \[event\]"),
    (lambda h, q, b: h.wait([None]), "takes events"),
    (lambda h, q, b: h.compute(us=-1), "us is -1"),
    (lambda h, q, b: np.zeros(2).reshape(3), "host function 'main' raised ValueError"),
    (lambda h, q, b: np.testing.assert_equal(1, 2), "an assertion failed"),
    (lambda h, q, b: sys.exit(4), r"called exit\(4\)"),
]


@pytest.fixture(scope="module")
def run_host():
    """Runs a host on one shared model, which saves compiling it for each mistake. No mistake starts a kernel."""
    bench = Bench("add")
    bench.floats = bench.design.buffer("floats", ss.f32, 10)

    @bench.design.kernel
    def items():
        _ = ss.global_id()

    @bench.design.kernel(autorun=True)
    def forever():
        pass

    program = finalize(bench.design)
    schedule = build_schedule(program.network)

    def run(mistake):
        def main(h):
            mistake(h, h.queue("q"), bench)

        with closing(Execution(schedule, program.runtime, [main], model, values=True)) as execution:
            execution.run(max_cycles=1000)

    with closing(Model(schedule)) as model:
        yield run


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_a_mistake_is_reported_at_the_hosts_line(run_host, mistake, message):
    with pytest.raises(ss.StallscopeError, match=message) as caught:
        run_host(mistake)
    assert (caught.value.where.file, caught.value.where.line) == (__file__, mistake.__code__.co_firstlineno)


def test_queues_and_events_do_not_outlive_their_run():
    kept = []
    Bench().run(lambda h: kept.extend([h.queue("q"), h.queue("q").marker()]))
    with pytest.raises(ss.StallscopeError, match="only inside a run"):
        kept[0].marker()
    with pytest.raises(ss.StallscopeError, match="another run"):
        Bench().run(lambda h: h.wait([kept[1]]))
