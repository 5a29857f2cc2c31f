import dataclasses
import io
import json
import linecache

import pytest

import stallscope as ss
import stallscope_sim
from stallscope_sim.report.json_text import result_json
from stallscope_sim.report.terminal import print_report
from stallscope_sim.simulation import Interrupted, Simulation
from tests.analysis.bottleneck import designs


def explained(design, **options):
    return stallscope_sim.run(design, explain=True, **options)


def text_of(result):
    stream = io.StringIO()
    print_report(result, stream)
    return " ".join(stream.getvalue().split())


@pytest.mark.parametrize(
    ("design", "parameters", "relieved"),
    [
        (designs.chain, {"middle": 2, "rate": 0.25}, {"rate": 1}),
        (designs.chain, {"middle": 4, "sink": 2}, {"middle": 1}),
        (designs.bypass, {}, {"around": 10_000}),
        (designs.ping_pong, {}, {"there": 0}),
        (designs.one_bank, {}, {"spread": True}),
        (designs.rounds, {"ii": 3}, {"ii": 1}),
        (designs.rounds, {"gbyte": 0.25}, {"gbyte": 250_000}),
        (designs.rounds, {"host_us": 40}, {"host_us": 0}),
        (designs.rounds, {"history_ns": 4_000}, {"history_ns": 0}),
    ],
)
def test_a_relief_measures_what_the_changed_design_takes(design, parameters, relieved):
    result = explained(design(**parameters))
    changed = stallscope_sim.run(design(**parameters | relieved))
    assert result.bottleneck.relief.cycles == changed.cycles < 0.8 * result.cycles


def test_the_report_gives_evidence_gain_and_the_next_limit():
    result = explained(designs.chain(middle=2, rate=0.25))
    text = text_of(result)
    assert "Bottleneck: link wire" in text
    assert "It carries 0.25 words a cycle, so its 4,000 words take 100% of the run." in text
    assert "2.00 times as fast. The limit is then kernel middle." in text
    found = json.loads("".join(result_json(result)))["bottleneck"]
    assert set(found) == {"kind", "name", "reason", "file", "line", "relief"}
    assert found["relief"]["next"] == {"kind": "kernel", "name": "middle", "unit": 0}


def test_a_kernel_comes_with_the_dependence_behind_its_ii():
    named = explained(designs.accumulator()).bottleneck
    assert "total" in named.reason
    assert "total +=" in linecache.getline(named.where.file, named.where.line)
    assert named.relief.cycles == pytest.approx(3 * designs.N, rel=0.01)
    assert named.relief.next.name == "source"


def test_a_kernel_at_ii_1_comes_with_the_dependence_that_its_steps_wait_for():
    named = explained(designs.interlocked()).bottleneck
    assert "'scale'" in named.reason
    assert "scale = scale *" in linecache.getline(named.where.file, named.where.line)
    assert named.relief.cycles == pytest.approx(2 * designs.N, rel=0.01)


def test_a_credit_loop_at_ii_1_is_limited_by_its_latency_and_its_window():
    named = stallscope_sim.run(designs.credits(window=6, ii=1)).bottleneck
    assert named.name == "receive" and "about 6 at a time" in named.reason


def test_kernels_at_ii_1_that_take_turns_are_told_to_overlap():
    assert "one after the other" in stallscope_sim.run(designs.store_and_forward()).bottleneck.reason


def test_channels_that_only_gain_together_are_named_and_deepened_together():
    result = explained(designs.uneven_workers())
    assert result.bottleneck.name == "results[0]" and "together with jobs" in result.bottleneck.reason
    assert result.bottleneck.relief.cycles == stallscope_sim.run(designs.uneven_workers(designs.N)).cycles
    assert result.bottleneck.relief.cycles < 0.7 * result.cycles


def test_a_host_function_never_sees_the_values_of_a_broken_dependence():
    d, calls = designs.accumulator(), []

    @d.host
    def main(h):
        calls.append(h.now_us)
        h.wait([h.queue(name).launch(name) for name in ("source", "add", "sink")])

    result = explained(d)
    assert (result.bottleneck.name, result.bottleneck.relief.cycles, len(calls)) == ("add", None, 1)
    assert "Gain not measured" in text_of(result)


def test_a_rerun_drops_what_the_host_prints(capsys):
    assert explained(designs.rounds(ii=3)).bottleneck.relief.cycles
    assert capsys.readouterr().out == "starting\n"


def test_buffers_passed_at_launch_are_moved_to_other_banks_too():
    d = ss.Design(runtime=ss.Runtime(launch_us=0, transfer_us=0))
    word = ss.vector(ss.i32, 16)
    first, second = (d.buffer(name, word, 4_000, bank=1) for name in ("first", "second"))

    @d.kernel
    def add_one(source: ss.Global[word], target: ss.Global[word]):
        for i in range(4_000):
            target[i] = source[i] + 1

    @d.host
    def main(h):
        h.queue("q").launch(add_one, first, second)
        assert (h.queue("q").read(second, offset=3_999, blocking=True).data == 1).all()

    result = explained(d)
    assert result.bottleneck.name == "bank 1"
    assert result.cycles / result.bottleneck.relief.cycles == pytest.approx(2, rel=0.06)


def test_nothing_is_named_where_all_kernels_take_a_step_every_cycle():
    result = explained(designs.chain())
    assert result.bottleneck is None
    assert "No bottleneck" in text_of(result)


def test_a_lone_kernel_at_full_rate_is_its_own_limit():
    d = ss.Design()
    out = d.link("out", ss.i32)

    @d.kernel
    def count():
        for i in range(1_000):
            out.write(i)

    named = explained(d).bottleneck
    assert (named.name, named.relief.cycles) == ("count", None)
    assert "1,000 steps, at one a cycle" in named.reason


def test_a_run_of_autorun_kernels_is_limited_by_its_input_port():
    d = ss.Design(clock_mhz=250)
    into, out = d.link("into", ss.i32, gbit_per_s=2, data=range(1_000)), d.link("out", ss.i32)

    @d.kernel(autorun=True)
    def copy():
        out.write(into.read())

    assert stallscope_sim.run(d).bottleneck.name == "into"


def test_a_run_cut_short_has_a_bottleneck_but_no_gain():
    named = explained(designs.chain(middle=4), max_cycles=5_000).bottleneck
    assert (named.name, named.relief.cycles) == ("middle", None)


def test_ctrl_c_in_a_rerun_keeps_the_users_own_result(monkeypatch):
    def interrupted(self, **_):
        raise Interrupted(dataclasses.replace(self.run(), verdict="limit"))

    monkeypatch.setattr(Simulation, "rerun_recorded", interrupted)
    with pytest.raises(Interrupted) as caught:
        explained(designs.chain(middle=4))
    assert (caught.value.result.verdict, caught.value.result.bottleneck.name) == ("finished", "middle")


@pytest.mark.parametrize(("autorun", "blamed"), [(True, "latency of 300 cycles"), (False, "0.25 words a cycle")])
def test_the_latency_of_an_output_port_counts_only_if_the_run_waits_for_it(autorun, blamed):
    d = ss.Design(clock_mhz=100)
    rx = d.link("rx", ss.i32, data=list(range(20)))
    tx = d.link("tx", ss.i32, gbit_per_s=None if autorun else 0.8, latency_ns=3_000)

    @d.kernel(autorun=autorun)
    def forward():
        for _ in range(20):
            tx.write(rx.read())

    found = stallscope_sim.run(d).bottleneck
    assert found.name == "tx" and blamed in found.reason
