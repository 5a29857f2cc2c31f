"""Runs a host and an engine side by side, until the work is done or nothing can go on."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from stallscope.builder.runtime import Runtime
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Network, Start
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Counters, Engine, Livelock
from stallscope_sim.engine.result import KernelFault, Thing, Verdict

from .api import Host, command_thing
from .calls import Calls
from .device import Cancelled, Device
from .driver import Driver
from .exits import Exits
from .launch import Binder
from .quiet import before_wait
from .replay import RecordedCalls, Script
from .settling import Settling
from .state import Command, QueueState
from .threads import Thread, in_host_code
from .unread import unread_inputs

_HostFunction = Callable[[Any], object]

MODEL_PATIENCE, RTL_PATIENCE = 1 << 22, 1 << 13
"""The cycles for which a kernel with no exit is followed after its last input, if nothing shows that it is done."""


class Execution:
    """One run. `close` it once its state has been read, to unwind the threads that are still blocked."""

    def __init__(
        self,
        schedule: Schedule,
        runtime: Runtime,
        hosts: Sequence[_HostFunction],
        engine: Engine,
        *,
        values: bool,
        script: Script | None = None,
        device: Device | None = None,
    ) -> None:
        """A `script` is filled with what the hosts do. A `device` replaces the plain one on `engine`."""
        self.device = device or Device(schedule, engine)
        self.driver = Driver(runtime if hosts else Runtime(launch_us=0), self.device, values=values)
        self._calls = RecordedCalls(self.driver, script) if script else Calls(self.driver)
        self.fault: KernelFault | None = None
        """Set if that is what stopped the run, whose verdict is then `limit`."""
        self.livelock: Livelock | None = None
        """What still repeated when the run hung."""
        self._at_standstill: object = None
        self.idle_from: int | None = None
        """Set if the design finished but its kernels move on: the cycle at which their work was done. The run itself
        went further, to prove that nothing more happens."""
        self.earlier_end: tuple[int, Counters] | None = None
        """The cycle and the counters at which the run counts as ended, if the engine has gone on to collect results."""
        self.notices: list[Notice] = []
        self._engine = engine
        if hosts:
            self._add_threads(hosts)
        else:
            self._launch_without_host()

    def run(self, max_cycles: int | None, idle_from: int | None = None, patience: int = MODEL_PATIENCE) -> Verdict:
        """Every hang is a `deadlock` here, since only the wait chain can tell whether it is a livelock.

        Given the `idle_from` of an earlier run of the same design, it stops at that cycle.
        """
        try:
            verdict = self._run_host(max_cycles)
            if verdict == "finished" and idle_from:
                self.device.catch_up(min(idle_from, max_cycles or idle_from))
                verdict = "limit" if self.device.cycle < idle_from else verdict
            elif verdict == "finished" and self._nothing_ends():
                verdict = self._run_until_quiet(max_cycles)
            elif verdict != "limit" and self._is_unsettled(verdict):
                self._settle(verdict, max_cycles, patience + self.schedule.network.quiet_cycles)
            if (waited := self.device.waited) > 0 and not self.earlier_end:
                self.earlier_end = self.device.cycle - waited, before_wait(self._engine.counters(), waited)
        except Cancelled:
            verdict = "limit"
        except KernelFault as fault:
            verdict, self.fault = "limit", fault
        self.driver.pass_time(max(self.driver.now, self.end * self.driver.clock.cycle))
        return verdict

    @property
    def schedule(self) -> Schedule:
        return self.device.schedule

    @property
    def cancelled(self) -> bool:
        return self.driver.is_cancelled

    @property
    def stands_still(self) -> bool:
        """Nothing can move unless a host program acts."""
        return self._at_standstill == self._progress()

    @property
    def end(self) -> int:
        """The last cycle that the profile covers, plus one."""
        return self.earlier_end[0] if self.earlier_end else self.device.cycle

    def cancel(self) -> None:
        """For a signal handler. Host code may never make another call, so it is interrupted where it stands."""
        self.driver.is_cancelled = True
        self._engine.cancel()
        if in_host_code():
            raise Cancelled

    def close(self) -> None:
        for thread in self.driver.threads:
            thread.stop()

    def _add_threads(self, hosts: Sequence[_HostFunction]) -> None:
        host = Host(self._calls)
        names = [getattr(function, "__name__", "host") for function in hosts]
        seen: Counter[str] = Counter()
        for function, name in zip(hosts, names, strict=True):
            self.driver.add_thread(Thread(function, f"{name}[{seen[name]}]" if names.count(name) > 1 else name, host))
            seen[name] += 1

    def _launch_without_host(self) -> None:
        binder, queue = Binder(self.schedule), QueueState(Thing("queue", ""), out_of_order=True)
        for kernel, launch in map(binder.start, starts_of(self.schedule.network)):
            name, where = kernel.name, kernel.where
            thing = command_thing("launch", name)
            self.driver.enqueue(
                Command(thing=thing, where=where, kind="launch", name=name, queue=queue, work=launch), ()
            )

    def _run_host(self, max_cycles: int | None) -> Verdict:
        driver, device, clock = self.driver, self.device, self.driver.clock
        while True:
            driver.settle()
            if driver.is_cancelled:
                raise Cancelled
            due = driver.next_time
            if due is None and device.running == len(driver.endless):
                if driver.live_threads and self._host_goes_on():
                    continue
                device.catch_up(clock.cycle_at(driver.now))
                return "deadlock" if driver.unfinished > len(driver.endless) or driver.live_threads else "finished"

            until = None if due is None else clock.cycle_at(due)
            beyond_limit = max_cycles is not None and (until is None or until > max_cycles)
            if beyond_limit:
                until = max_cycles
            if device.running and (until is None or device.cycle < until):
                stop = device.advance(until, stop_when_quiet=due is None)
                for kernel in stop.ended:
                    driver.launch_ends(kernel, stop.cycle)
                if (stop.quiet or stop.livelock) and not stop.ended and not self._host_goes_on(stop.livelock):
                    return "deadlock"
            elif due is None or beyond_limit:
                device.catch_up(max_cycles or 0)
                return "limit"
            else:
                driver.move_to(due)

    def _host_goes_on(self, livelock: Livelock | None = None) -> bool:
        """Although nothing can move."""
        self.livelock, self._at_standstill = livelock, self._progress()
        if goes_on := self.driver.may_go_on():
            self.livelock = None
            self.driver.pass_time(max(self.driver.now, self.device.cycle * self.driver.clock.cycle))
        return goes_on

    def _progress(self) -> object:
        driver = self.driver
        return len(driver.commands), driver.unfinished, driver.next_time, [*driver.lanes.wanted, *driver.lanes.launches]

    def _nothing_ends(self) -> bool:
        """There is no command whose end could be the run's."""
        driver = self.driver
        if driver.endless and not driver.threads:
            return len(driver.commands) == len(driver.endless)
        return all(kernel.autorun for kernel in self.schedule.network.kernels) and not driver.commands

    def _is_unsettled(self, verdict: Verdict) -> bool:
        """Only what never ends is left, and its results belong to the run."""
        has_blocks = any(kernel.block or kernel.stands_in for kernel in self.schedule.network.kernels)
        endless = len(self.driver.endless)
        return self.device.running == endless and (endless > 0 or (has_blocks and verdict == "finished"))

    def _settle(self, verdict: Verdict, max_cycles: int | None, patience: int) -> None:
        """The verdict stands, since only launches with no exit are left. Their results belong to the run."""
        driver, device = self.driver, self.device
        alone = all(command.endless or command.kind != "launch" for command in driver.commands)
        settling = Settling(self.schedule, driver.endless, alone=alone)
        if verdict == "finished" and not settling.has_results:
            return
        before = device.cycle, self._engine.counters()
        done, self.livelock, notices = settling.run(device, self._engine, patience)
        if verdict != "finished":
            return
        self.notices += notices
        if driver.threads or done == before[0]:
            self.earlier_end = before
        elif done != device.cycle or done - device.waited > (max_cycles or done):
            self.idle_from = done

    def _run_until_quiet(self, max_cycles: int | None) -> Verdict:
        stop = self.device.advance(max_cycles, stop_when_quiet=True)
        if not (stop.quiet or stop.livelock):
            return "limit"
        counters, self.livelock = self._engine.counters(), stop.livelock
        if self._has_stuck_values(counters):
            return "deadlock"
        if not stop.livelock:
            return "finished"
        if not stop.livelock.transferring:
            # Like a run that comes to rest, it counts the cycle of the last transfer and one more.
            self.idle_from = max((site.last_cycle for site in counters.sites), default=0) + 2
            return "finished"
        if max_cycles is None:
            return "deadlock"
        # Nothing is stuck in a free-running source, and a limit is how to profile one.
        self.device.catch_up(max_cycles)
        return "limit"

    def _has_stuck_values(self, counters: Counters) -> bool:
        """Input remains, or a writer waits."""
        stalled = [position for position, site in enumerate(counters.sites) if site.waiting]
        waiting = (*self.livelock.blocked, *self.livelock.polling) if self.livelock else stalled
        input_remains = bool(unread_inputs(self.schedule, counters, waiting))
        return input_remains or any(self.schedule.sites[position].op == "write" for position in waiting)


def starts_of(network: Network) -> Sequence[Start]:
    """The launches of a design that has no host."""
    if network.starts is not None:
        return network.starts
    return [Start(kernel.name) for kernel in network.kernels if not kernel.autorun]


def has_endless_start(schedule: Schedule) -> bool:
    binder = Binder(schedule)
    launches = (binder.start(start)[1] for start in starts_of(schedule.network))
    return any(Exits(schedule.kernels[launch.kernel]).has_none(launch.arguments) for launch in launches)


def check_runs_without_host(schedule: Schedule) -> None:
    """Separate from the run, so that the mistake is reported before an engine is built."""
    if schedule.network.starts is not None:
        binder = Binder(schedule)
        for start in schedule.network.starts:
            binder.start(start)
        return
    for kernel in schedule.network.kernels:
        if kernel.parameters or kernel.ndrange:
            need = "has parameters" if kernel.declared_parameters else "is an NDRange kernel"
            given = [parameter.name for parameter in kernel.declared_parameters] + ["global_size=..."] * kernel.ndrange
            raise StallscopeError(
                f"kernel {kernel.name!r} {need}, so a host must launch it; add a @d.host function that calls "
                f"h.queue('q').launch({', '.join([repr(kernel.name), *given])})",
                kernel.where,
            )
