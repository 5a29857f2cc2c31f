"""Runs a user's host program once. Every later run replays its calls."""

import dataclasses
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from stallscope.builder import Program
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.spelling import no_such
from stallscope.schedule import with_depths
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Engine
from stallscope_sim.engine.result import Result
from stallscope_sim.host.allocation import AllocatingDevice
from stallscope_sim.host.api import Host
from stallscope_sim.host.device import Device
from stallscope_sim.host.replay import MOST_BYTES, RecordedCalls, Script
from stallscope_sim.model.parts.steering import Wanted
from stallscope_sim.opencl.builds import Builds, HostProgram, Loadable
from stallscope_sim.opencl.session import Session

from .runner import Simulation

_AFTER_THE_HANG = "The host program was not started again, so this covers only its calls up to the hang."


class HostedSimulation(Simulation):
    """It starts with no kernels. After `run`, its `program` and `schedule` are those that the device held last."""

    def __init__(self, program: Program, *, depths: Mapping[str, int] | None = None, **settings: Any) -> None:
        super().__init__(program, **settings)
        (self._host,), self._wanted_depths = program.hosts, dict(depths or {})
        self._defers_values, self._has_run = False, False
        self._deepened: Callable[[Schedule], Mapping[str, int]] = lambda schedule: {}
        self._programs_launched, self._data_may_steer = 0, False
        self._recording = Script(lambda buffer: self._data_may_steer)

    def run(self, *, engine: str = "model", **options: Any) -> Result:
        host = self._host
        assert isinstance(host, HostProgram) and not self._has_run
        builds = Builds(host, self._wanted_depths, self._notices, is_model=engine == "model")
        try:
            with closing(Session(host.command, builds, charges_time=host.charges_time)) as session:

                def main(api: Host) -> None:
                    assert isinstance(api._calls, RecordedCalls)
                    session.main(api._calls)

                self.program = dataclasses.replace(self.program, hosts=(main,))
                result = super().run(engine=engine, **options)
        finally:
            self._has_run, self.values, self._programs_launched = True, False, builds.launched
            self.program = dataclasses.replace(self.program, hosts=self._recording.hosts())
        names = {name: None for each in self.program.network.channels for name in (each.array, each.name) if name}
        if builds.launched < 2 and (unknown := self._wanted_depths.keys() - names):
            raise StallscopeError(no_such("channel", min(unknown), names))
        self.replay_caveat = _AFTER_THE_HANG if result.hang else ""
        return result

    def prepare_reruns(self, deepened: Callable[[Schedule], Mapping[str, int]] = lambda schedule: {}) -> None:
        if not self._has_run:
            self._deepened = deepened
            self.run()
        if self._programs_launched > 1:
            raise StallscopeError(
                "the host program launched kernels of several OpenCL programs, so its calls cannot be replayed; let it "
                "use one"
            )
        if not self._recording.is_whole:
            raise StallscopeError(
                f"the host program sent over {MOST_BYTES >> 20:,} MiB of data that may steer the kernels, which is too "
                "much to keep for a replay; give it a smaller input"
            )

    def _trial(self, *arguments: Any) -> Result:
        self.prepare_reruns()
        return super()._trial(*arguments)

    def _new_script(self, engine: str) -> Script:
        return self._recording

    def _with_history(self, model: Callable[[], Engine], keep_data: bool) -> Result:
        return self._sampled(model, keep_data)

    def _schedule_to_open(self) -> Schedule:
        return with_depths(self.schedule, self._deepened(self.schedule))

    def _new_device(self, schedule: Schedule, engine: Engine, reopen: Callable[[], None]) -> Device:
        def load(loadable: object) -> Schedule:
            assert isinstance(loadable, Loadable)
            is_first = not self.schedule.kernels
            self._adopt(loadable)
            # Only now is it known whether a replay needs data. No kernel has run, so the buffers hold what was sent.
            for buffer, contents in device.kept.items() if is_first else ():
                self._recording.keep_from_start(buffer, contents)
            reopen()
            return self._schedule_to_open()

        device = AllocatingDevice(schedule, engine, None if self._has_run else load)
        return device

    def _adopt(self, loadable: Loadable) -> None:
        if self.schedule.kernels:
            message = (
                "the device was programmed again for these kernels, which emptied its channels. The timeline covers "
                "the whole run, and the other figures only the last program"
            )
            self._notices[:] = [each for each in self._notices if each.code != "reprogrammed"]
            self._notices.append(Notice("reprogrammed", message, loadable.program.network.kernels[0].where))
        self.program = dataclasses.replace(loadable.program, hosts=self.program.hosts)
        self._use_schedule(loadable.schedule)
        pools, steering = self.program.network.buffers, Wanted(self.schedule, all_values=False).steering
        self._data_may_steer = any(pool in steering for pool in pools)
