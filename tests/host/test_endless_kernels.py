"""A launched kernel with no exit is a service: nobody waits for it, and its results belong to the run."""

import numpy as np
import pytest

import stallscope as ss
import stallscope_sim
from stallscope_sim.cli import main
from stallscope_sim.simulation import executor

TRIPLES = [3 * i for i in range(20)]


def service(polls=False, host=None, keeps=0, delay=0):
    """`serve` triples what `send` gives it, and stores that or, if some kernel `keeps` so many, passes it on."""
    d = ss.Design()
    ask, out = d.channel("ask", ss.i32, depth=32), d.buffer("out", ss.i32, 24)
    answer = d.channel("answer", ss.i32, depth=4) if keeps else None

    @d.kernel
    def send():
        for i in range(20):
            ask.write(i)

    @d.kernel
    def serve():
        factor = 0
        for _ in range(3):
            factor += 1
        at = 0
        while True:
            if polls:
                ok, word = ask.try_read()
            else:
                ok, word = True, ask.read()
            if ok:
                for _ in range(delay):
                    pass
                if keeps:
                    answer.write(factor * word)
                else:
                    out[at] = factor * word
                at += 1

    def keep():
        for i in range(keeps):
            out[i] = answer.read()

    if keeps:
        d.kernel(keep)

    def main(h):
        served = h.queue("service").launch(serve)
        h.queue("service" if host == "queues behind it" else "send").launch(send)
        if keeps:
            h.queue("keep").launch("keep")
            h.queue("keep").read(out, blocking=True)
        if host == "waits":
            h.wait([served])

    if host:
        d.host(main)
    return d


@pytest.mark.parametrize("keeps", [0, 20])
@pytest.mark.parametrize("host", [None, "returns"])
@pytest.mark.parametrize("polls", [False, True])
def test_the_run_finishes_with_every_result(polls, host, keeps):
    result = stallscope_sim.run(service(polls, host, keeps, delay=50))
    assert (result.verdict, result.warnings) == ("finished", ())
    assert list(result.data["out"][:20]) == TRIPLES
    assert result.cycles < 1200 + (10_000 if host else 0)


@pytest.mark.parametrize(("polls", "host"), [(False, None), (True, None), (True, "returns"), (True, "waits")])
def test_verilator_agrees_with_the_model(polls, host):
    model, rtl = (stallscope_sim.run(service(polls, host), engine=engine) for engine in ("model", "verilator"))
    assert rtl.verdict == model.verdict == ("deadlock" if host == "waits" else "finished")
    assert list(rtl.data["out"][:20]) == TRIPLES
    if host != "waits":
        assert (rtl.cycles, rtl.sites) == (model.cycles, model.sites)


@pytest.mark.parametrize("host", ["waits", "queues behind it"])
@pytest.mark.parametrize("polls", [False, True])
def test_a_host_that_waits_is_told_that_there_is_no_exit(polls, host):
    result = stallscope_sim.run(service(polls, host))
    assert (result.verdict, result.hang.cause, result.hang.fix) == ("deadlock", "host", None)
    (cause,) = [wait for wait in result.hang.chain if wait.at_fault]
    assert "kernel serve has no exit" in cause.reason


@pytest.mark.parametrize("host", [None, "returns"])
def test_a_starved_consumer_is_a_deadlock(host):
    result = stallscope_sim.run(service(host=host, keeps=21))
    assert (result.verdict, result.hang.cause) == ("deadlock", "count")


@pytest.mark.parametrize("host", [None, "returns"])
def test_check_and_size_do_not_wait_for_it(host):
    assert stallscope_sim.check(service(host=host, keeps=20)).verdict == "safe"
    assert stallscope_sim.check(service(polls=True, host=host)).verdict == "timing-dependent"
    assert stallscope_sim.size(service(host=host, keeps=20)).depths == {"ask": 0, "answer": 0}


def test_it_is_the_bottleneck_only_if_it_is_slow():
    assert stallscope_sim.run(service(delay=100)).bottleneck.name == "serve"
    assert stallscope_sim.run(service(host="returns", keeps=20)).bottleneck.kind != "kernel"


def test_max_cycles_holds_while_it_works():
    result = stallscope_sim.run(service(delay=100), max_cycles=500)
    assert (result.verdict, result.cycles) == ("limit", 500)


def test_work_that_is_cut_off_is_warned_of(monkeypatch):
    monkeypatch.setattr(executor, "MODEL_PATIENCE", 100)
    assert "unsettled" in [each.code for each in stallscope_sim.run(service(delay=1000)).warnings]


def test_a_free_running_source_is_not_waited_for():
    d = ss.Design()
    ones, out = d.channel("ones", ss.i32, depth=5000), d.buffer("out", ss.i32, 10)

    @d.kernel
    def source():
        while True:
            ones.write(1)

    @d.kernel
    def take():
        for i in range(10):
            out[i] = ones.read()

    result = stallscope_sim.run(d)
    assert result.verdict == "finished" and result.cycles < 100


@pytest.mark.parametrize(
    ("loop", "n", "verdict"),
    [
        ("while (1)", 0, "finished"),
        ("for (;;)", 0, "finished"),
        ("for (long i = 0; true; i++)", 0, "finished"),
        ("if (n < 0) return; while (1)", 0, "finished"),
        ("for (int i = 0; i < n; i++) t[i] = i; while (1)", 2, "finished"),
        ("bool on = true; while (on)", 0, "finished"),
        ("for (int i = 0; n == 0 || i < n; i++)", 0, "finished"),
        ("for (int i = 0; n == 0 || i < n; i++)", 9, "deadlock"),
        ("while (t[7] != 1)", 0, "deadlock"),
    ],
)
def test_which_c_loops_have_no_exit(loop, n, verdict, tmp_path):
    (tmp_path / "lookup.cl").write_text(
        'channel int k __attribute__((io("k"))), v __attribute__((io("v")));\n'
        f"kernel void lookup(global int *restrict t, int n) {{ {loop}\n"
        "write_channel_intel(v, t[read_channel_intel(k)]); }"
    )
    np.save(tmp_path / "k.npy", np.int32([1, 0, 1]))
    arguments = ["--arg", f"k={tmp_path}/k.npy", "--arg", "t=8", "--arg", f"n={n}"]
    status = main(["run", str(tmp_path / "lookup.cl"), *arguments])
    assert status == {"finished": 0, "deadlock": 1}[verdict]
