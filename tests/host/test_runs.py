"""What `stallscope_sim.run` does around the host: implicit launches, limits, faults, data and interrupts."""

import signal

import pytest

import stallscope as ss
import stallscope_sim
from tests.host.bench import Bench, line_of


def stream(written, read, depth=4):
    d = ss.Design()
    pipe = d.channel("pipe", ss.i32, depth=depth)

    @d.kernel
    def writer():
        for i in range(written):
            pipe.write(i)

    @d.kernel
    def reader():
        for _ in range(read):
            pipe.read()

    return d


def test_without_a_host_every_kernel_starts_at_once_and_the_last_ends_the_run():
    result = stallscope_sim.run(stream(100, 100))
    assert (result.verdict, result.commands, result.warnings) == ("finished", (), ())
    assert 100 <= result.cycles < 110
    assert result.seconds == pytest.approx(result.cycles / 300e6)


def test_a_kernel_with_parameters_needs_a_host():
    with pytest.raises(ss.StallscopeError, match=r"launch\('spin', us\)"):
        Bench("spin").run()


def test_warnings_for_values_left_over_and_for_a_quirk_without_a_host():
    result = stallscope_sim.run(stream(13, 10), quirks=["serial-launch"])
    assert [warning.code for warning in result.warnings] == ["unused-quirk", "leftover"]
    assert (result.verdict, result.channels[0].leftover) == ("finished", 3)


def test_a_run_that_needs_exactly_the_limit_finishes():
    cycles = stallscope_sim.run(stream(100, 100)).cycles
    assert stallscope_sim.run(stream(100, 100), max_cycles=cycles).verdict == "finished"
    short = stallscope_sim.run(stream(100, 100), max_cycles=cycles - 1)
    assert (short.verdict, short.cycles, short.hang) == ("limit", cycles - 1, None)


@pytest.mark.parametrize(("us", "verdict"), [(5, "finished"), (5.001, "limit")])
def test_the_limit_applies_to_the_hosts_time_too(us, verdict):
    result = Bench().run(lambda h: h.compute(us=us), max_cycles=500)
    assert (result.verdict, result.cycles) == (verdict, 500)


def test_a_fault_names_the_line_and_the_value():
    bench = Bench("send", "take")
    with pytest.raises(ss.StallscopeError, match="10") as caught:
        bench.run(lambda h: [h.queue("one").launch("send", 11), h.queue("two").launch("take", bench.a, 11)])
    assert caught.value.where.line == line_of(Bench, "pipe.read")


def test_what_is_on_its_way_to_an_output_port_arrives_and_takes_no_cycles_of_the_run():
    d = ss.Design()
    out = d.link("out", ss.i32, latency_ns=1000)

    @d.kernel
    def send():
        for i in range(20):
            out.write(i)

    result = stallscope_sim.run(d)
    assert list(result.data["out"]) == list(range(20))
    assert result.cycles < 40 and not result.warnings


def test_buffers_beyond_the_machines_memory_are_refused_by_name():
    d = stream(1, 1)
    for number in range(3):
        d.buffer(f"huge{number}", ss.u8, 2**40)
    with pytest.raises(ss.StallscopeError, match=r"'huge0'.* --timing-only"):
        stallscope_sim.run(d)


def test_ctrl_c_in_host_code_is_raised_with_the_result_so_far():
    bench = Bench()

    def main(h):
        h.queue("q").read(bench.a, blocking=True)
        signal.raise_signal(signal.SIGINT)
        pytest.fail("the host went on")

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            bench.run(main)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert (caught.value.result.verdict, caught.value.result.cycles) == ("limit", 1000)


def test_a_host_that_only_transfers_needs_no_kernel():
    d = ss.Design(runtime=ss.Runtime(pcie_gbyte_per_s=1, transfer_us=2))
    samples = d.buffer("samples", ss.i32, 1_000)

    @d.host
    def main(h):
        h.queue("q").write(samples, [7] * 1_000)
        assert (h.queue("q").read(samples, blocking=True).data == 7).all()

    result = stallscope_sim.run(d)
    assert [command.end_us for command in result.commands] == [6, 12] and result.bottleneck.kind == "dma"
