"""examples/double_buffering.py: its own host function has the same timeline on the gateware as on the model."""

import importlib
import logging
from contextlib import closing

import cocotb
from cocotb.task import bridge, resume
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

import stallscope_sim
from regressions.benches import current_design
from regressions.rig.signals import reset, start_clock
from stallscope.builder import finalize
from stallscope.gateware.register_map import WORD_BYTES, RegisterMap
from stallscope.schedule import build_schedule
from stallscope_sim.host.execution import Execution
from stallscope_sim.host.timeline import command_records, timeline_of
from stallscope_sim.rtl.engine import RtlEngine
from stallscope_sim.rtl.wire import Operation


class ThisSimulator:
    """Serves an RTL engine's requests from the simulator that runs this test, rather than from a child process."""

    def __init__(self, dut):
        logging.getLogger(f"cocotb.{dut._name}.s_axil").setLevel(logging.WARNING)
        self._master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self.request = resume(self._serve)

    async def _serve(self, operation, target, operand=0, data=b""):
        if operation is Operation.WRITE:
            return int((await self._master.write(target, data)).resp != AxiResp.OKAY), b""
        if operation is Operation.READ:
            answer = await self._master.read(target, operand * WORD_BYTES)
            return int(answer.resp != AxiResp.OKAY), bytes(answer.data)
        assert operation is Operation.WAIT
        return await self._master.read_dword(target), b""


@cocotb.test()
async def has_the_models_timeline(dut):
    bench = current_design()
    design = importlib.import_module(f"examples.{bench.example}").design(**bench.parameters)
    program = finalize(design)
    schedule = build_schedule(program.network)
    simulator = ThisSimulator(dut)
    start_clock(dut.clk, program.network.clock_mhz)
    await reset(dut)

    def run_host():
        """The host function itself checks the data that comes back."""
        engine = RtlEngine(simulator, schedule, RegisterMap(schedule), [])
        with closing(Execution(schedule, program.runtime, program.hosts, engine, values=True)) as execution:
            assert execution.run(max_cycles=20_000) == "finished"
            return command_records(execution.driver), timeline_of(execution.driver)

    commands, timeline = await bridge(run_host)()
    model = stallscope_sim.run(design)
    assert (commands, timeline) == (model.commands, model.timeline)
    assert len(commands) == 3 * bench.parameters["rounds"]
    assert timeline.overlap_us > timeline.end_us / 3
