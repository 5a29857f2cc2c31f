import numpy as np

import stallscope as ss
import stallscope_sim
from tests.hang import designs


def blamed(result):
    return [wait.who.name for wait in result.hang.chain if wait.at_fault]


def test_a_kernel_that_polls_for_more_than_is_sent_is_a_livelock():
    result = stallscope_sim.run(designs.counts(10, 12, polls=True))
    assert (result.verdict, result.hang.cause, blamed(result)) == ("livelock", "count", ["take", "pipe"])


def test_a_poller_that_has_no_part_in_a_deadlock_does_not_hide_it():
    result = stallscope_sim.run(designs.with_idle_poller(designs.ring()))
    assert (result.verdict, result.hang.cause) == ("deadlock", "cycle")
    assert blamed(result) == ["ping", "back", "pong", "there"]


def test_an_autorun_poller_that_has_taken_all_input_has_finished():
    result = stallscope_sim.run(designs.with_idle_poller(ss.Design()))
    assert result.verdict == "finished" and list(result.data["log"]) == [0, 1, 2]


def test_an_autorun_poller_that_leaves_input_unread_has_not():
    d = ss.Design()
    keys, words = d.link("keys", ss.i32, data=np.arange(2)), d.link("words", ss.i32, data=np.arange(9))

    @d.kernel(autorun=True)
    def gate():
        ok, _ = keys.try_read()
        if ok:
            words.read()

    result = stallscope_sim.run(d)
    assert (result.verdict, result.hang.cause) == ("livelock", "count")
    assert [wait.who.name for wait in result.hang.chain] == ["words", "gate"]


def test_a_free_running_source_is_a_livelock_unless_a_limit_asks_for_its_profile():
    assert stallscope_sim.run(designs.endless(autorun=True)).verdict == "livelock"
    limited = stallscope_sim.run(designs.endless(autorun=True), max_cycles=50_000)
    assert (limited.verdict, limited.cycles) == ("limit", 50_000)


def test_a_poller_is_not_blamed_for_a_finished_source_while_another_is_stuck():
    d = ss.Design()
    done, late, parked = (d.channel(name, ss.i32, depth=1) for name in ("done", "late", "parked"))

    @d.kernel
    def early():
        done.write(1)

    @d.kernel
    def slow():
        for i in range(5):
            parked.write(i)
        for i in range(1):
            late.write(i)

    @d.kernel
    def merge():
        got = 0
        while got < 2:
            one, _ = done.try_read()
            other, _ = late.try_read()
            got += (1 if one else 0) + (1 if other else 0)
        for _ in range(5):
            parked.read()

    result = stallscope_sim.run(d)
    assert (result.verdict, result.hang.cause) == ("livelock", "depth") and "done" not in blamed(result)


def test_an_autorun_kernel_that_cannot_write_is_blamed_though_it_also_waits_for_work():
    d = ss.Design()
    jobs, results, log = (d.channel(name, ss.i32) for name in ("jobs", "results", "log"))

    @d.kernel
    def ask():
        for i in range(2):
            jobs.write(i)
        for _ in range(2):
            results.read()
        for i in range(1):
            jobs.write(i)

    @d.kernel(autorun=True)
    def work():
        for _ in ss.loop(100, latency=8):
            job = jobs.read()
            log.write(job)
            ss.fence()
            results.write(job)

    @d.kernel
    def listen():
        log.read()

    result = stallscope_sim.run(d)
    assert (result.hang.cause, blamed(result)) == ("count", ["work", "log"])
