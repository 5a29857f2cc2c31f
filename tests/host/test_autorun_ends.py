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
