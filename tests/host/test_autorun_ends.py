"""Where a run ends while autorun kernels could go on."""

import numpy as np
import pytest

import stallscope as ss
import stallscope_sim


def test_a_poller_s_run_ends_with_its_work_and_not_with_the_proof():
    d = ss.Design()
    rx, tx = d.link("rx", ss.i32, data=np.arange(100)), d.link("tx", ss.i32, latency_ns=30)

    @d.kernel(autorun=True)
    def forward():
        ok, word = rx.try_read()
        if ok:
            tx.write(word)

    result = stallscope_sim.run(d)
    assert (result.verdict, result.cycles) == ("finished", 102)
    assert list(result.data["tx"]) == list(range(100))


@pytest.mark.parametrize(("autorun_only", "board"), [(False, None), (True, "bittware-385a")])
def test_the_data_holds_every_store_that_an_autorun_kernel_made(autorun_only, board):
    """The run ends while the last word is still in the store's coalescer."""
    d = ss.Design(board=board)
    out = d.buffer("out", ss.i32, 6)
    words = d.link("words", ss.i32, data=np.arange(1, 6)) if autorun_only else d.channel("words", ss.i32)

    def source():
        for i in range(1, 6):
            words.write(i)
        for _ in range(5):
            pass

    if not autorun_only:
        d.kernel(source)

    @d.kernel(autorun=True)
    def sink():
        i = 0
        while True:
            ok, word = words.try_read()
            if ok:
                out[i] = word
                i += 1

    result = stallscope_sim.run(d)
    assert result.verdict == "finished" and result.cycles < 20
    assert list(result.data["out"]) == [1, 2, 3, 4, 5, 0]


@pytest.mark.parametrize(("pause", "warnings"), [(0, ["leftover"]), (30, [])])
def test_values_inside_an_autorun_pipeline_are_warned_of(pause, warnings):
    d = ss.Design()
    numbers, tx = d.channel("numbers", ss.i32), d.link("tx", ss.f32)

    @d.kernel
    def source():
        for i in range(10):
            numbers.write(i)
        for _ in range(pause):
            pass

    @d.kernel(autorun=True)
    def scale():
        tx.write(ss.f32(numbers.read()) * 3.0)

    result = stallscope_sim.run(d)
    assert [warning.code for warning in result.warnings] == warnings
    assert (len(result.data["tx"]) == 10) == (not warnings)
