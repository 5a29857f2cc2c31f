import numpy as np
import pytest

import stallscope as ss
import stallscope_sim
from tests.host.bench import Bench, line_of


def at_fault(result, cause):
    assert (result.verdict, result.hang.cause) == ("deadlock", cause)
    return [f"{wait.who.kind} {wait.who.name}" for wait in result.hang.chain if wait.at_fault]


def test_a_chain_runs_through_threads_events_queues_kernels_and_channels():
    bench = Bench("send", "take")

    def main(h):
        q = h.queue("q")
        q.launch("send", 10)
        q.launch("take", bench.a, 10)
        q.finish()

    result = bench.run(main)
    cycle = ["event launch take", "queue q", "event launch send", "kernel send", "channel pipe", "kernel take"]
    assert at_fault(result, "host") == cycle
    chain = result.hang.chain
    assert [wait.waits_for for wait in chain] == [wait.who for wait in (*chain[1:], chain[1])]
    lines = [line_of(main, text) for text in ("finish", '"take"', '"send"', '"send"')]
    assert [wait.where.line for wait in chain[:5]] == [*lines, line_of(Bench, "pipe.write")]


def test_threads_that_wait_for_each_others_user_events():
    def one(h):
        h.wait([h.user_event("first")])

    def two(h):
        h.wait([h.user_event("second")])

    assert at_fault(Bench().run(one, two), "host") == ["host one", "event first", "host two", "event second"]


def test_a_user_event_that_outlives_every_thread():
    result = Bench().run(lambda h: h.queue("q").marker(wait_for=[h.user_event("go")]))
    assert at_fault(result, "host") == ["event go"]
    assert "every host thread has returned" in result.hang.chain[-1].reason


def test_a_thread_that_waits_on_a_thread_that_a_kernel_holds_up_is_not_the_cause():
    bench = Bench("send", "take")

    def worker(h):
        h.queue("one").launch("send", 2)
        h.wait([h.queue("two").launch("take", bench.a, 3)])
        h.user_event("done").complete()

    result = bench.run(lambda h: h.wait([h.user_event("done")]), worker)
    assert at_fault(result, "count") == ["kernel take", "channel pipe"]


def test_the_other_end_was_never_launched():
    result = Bench("send", "take").run(lambda h: h.queue("q").launch("send", 10))
    assert at_fault(result, "not-launched") == ["kernel send", "channel pipe"]


@pytest.mark.parametrize(("quirk", "culprit"), [("serial-launch", "event launch take"), ("lazy-flush", "queue one")])
def test_a_quirk_hangs_a_correct_program(quirk, culprit):
    def run(quirks):
        bench = Bench("send", "take")

        def main(h):
            h.queue("one").launch("send", 10)
            h.wait([h.queue("two").launch("take", bench.a, 10)])

        return bench.run(main, quirks=quirks)

    assert run([]).verdict == "finished"
    assert culprit in at_fault(run([quirk]), "host")


@pytest.mark.parametrize("quirk", ["serial-launch", "dma-waits-for-kernel", "map-waits-for-queue"])
def test_the_chain_names_the_quirk_that_holds_a_command_back(quirk):
    bench = Bench("send", "take")

    def main(h):
        q = h.queue("q", out_of_order=True)
        q.launch("send", 10)
        q.map(bench.b, blocking=True)
        q.launch("take", bench.a, 10)

    assert any(quirk in wait.reason for wait in bench.run(main, quirks=[quirk]).hang.chain)


def test_kernels_that_are_stuck_have_not_hung_while_the_host_has_something_ahead():
    bench = Bench("send", "take")

    def main(h):
        h.queue("one").launch("send", 10)
        h.compute(us=500)
        h.queue("two").launch("take", bench.a, 10)

    assert bench.run(main).verdict == "finished"


def test_a_blocked_writer_in_the_cycle_means_depth():
    d = ss.Design()
    body, end = d.channel("body", ss.i32, depth=2), d.channel("end", ss.i32)

    @d.kernel
    def writer():
        for i in range(8):
            body.write(i)
        for i in range(1):
            end.write(i)

    @d.kernel
    def reader():
        for _ in range(end.read() + 8):
            body.read()

    assert at_fault(stallscope_sim.run(d), "depth") == ["kernel writer", "channel body", "kernel reader", "channel end"]
    assert stallscope_sim.run(d, depths={"body": 8}).verdict == "finished"


def test_readers_that_wait_for_each_other_mean_cycle():
    d = ss.Design()
    there, back = d.channel("there", ss.i32, depth=4), d.channel("back", ss.i32, depth=4)

    @d.kernel
    def left():
        there.write(back.read())

    @d.kernel
    def right():
        back.write(there.read())

    assert len(at_fault(stallscope_sim.run(d), "cycle")) == 4


def pairing(lefts, rights):
    d = ss.Design()
    left, right = d.link("left", ss.i32, data=np.arange(lefts)), d.link("right", ss.i32, data=np.arange(rights))
    sums = d.link("sums", ss.i32)

    @d.kernel(autorun=True)
    def pair():
        sums.write(left.read() + right.read())

    return d


def test_a_design_of_autorun_kernels_runs_until_quiet_and_has_hung_if_input_remains():
    result = stallscope_sim.run(pairing(50, 50))
    assert result.verdict == "finished" and list(result.data["sums"]) == list(range(0, 100, 2))
    result = stallscope_sim.run(pairing(50, 20))
    assert at_fault(result, "count") == ["kernel pair"]
    assert (result.hang.chain[0].who.name, result.hang.chain[-1].waits_for.name) == ("left", "right")


def test_an_autorun_kernel_that_also_waits_for_more_work_is_no_count_mismatch():
    d = ss.Design()
    jobs, results, end = d.channel("jobs", ss.i32), d.channel("results", ss.i32), d.channel("end", ss.i32)

    @d.kernel
    def feed():
        for i in range(2):
            jobs.write(i)

    @d.kernel(autorun=True)
    def work():
        for _ in ss.loop(100, latency=8):
            job = jobs.read()
            results.write(job)
            ss.fence()
            if job == 1:
                end.write(1)

    @d.kernel
    def gather():
        for _ in range(end.read() + 1):
            results.read()

    assert "channel jobs" not in at_fault(stallscope_sim.run(d), "depth")
