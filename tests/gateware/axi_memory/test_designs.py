import numpy as np
import pytest

import stallscope as ss
from stallscope.builder import finalize
from stallscope.schedule.exporting import export_schedule
from tests.support.observing import counted, on_gateware

WORD = ss.vector(ss.u32, 16)


def run(design, **options):
    schedule = export_schedule(finalize(design).network, "axi")
    seen = on_gateware(schedule, **options)
    assert seen.quiet and not seen.fault
    return schedule, seen


@pytest.mark.parametrize("in_place", [False, True])
def test_a_stream_keeps_the_full_rate_in_both_directions_at_a_latency_of_100(in_place):
    d, n = ss.Design(), 560
    data = np.arange(16 * n, dtype=np.uint32).reshape(n, 16)
    source = d.buffer("source", WORD, n, data=data, bank=0)
    target = source if in_place else d.buffer("target", WORD, n, bank=0)

    @d.kernel
    def copy():
        for i in range(n):
            target[i] = source[i] + 1

    written = "source" if in_place else "target"
    schedule, seen = run(d, latency=100)
    assert seen.buffers[written] == [int.from_bytes(row.tobytes(), "little") for row in data + 1]
    for (site,) in (counted(schedule, seen, "load", "source"), counted(schedule, seen, "store", written)):
        assert site.last_cycle - site.first_cycle + 1 == site.transfers == n


def test_a_fence_and_the_end_of_a_launch_wait_for_the_answers_to_writes():
    d = ss.Design()
    mail, doorbell = d.buffer("mail", ss.u8, 2), d.link("doorbell", ss.u8)

    @d.kernel
    def post():
        mail[0] = 7
        ss.fence()
        doorbell.write(1)
        mail[1] = 8

    schedule, seen = run(d, latency=60)
    (rung,) = counted(schedule, seen, "write", "doorbell")
    assert rung.transfers == 1 and 60 < rung.first_cycle < seen.ends["post"] - 60
    assert seen.buffers["mail"] == [7, 8]
