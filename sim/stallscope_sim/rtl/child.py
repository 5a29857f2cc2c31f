"""A simulator process, and the engine's end of the protocol in `wire`."""

import shutil
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from stallscope.design.errors import StallscopeError
from stallscope_sim.engine.cache import cache_folder
from stallscope_sim.rtl import wire
from stallscope_sim.rtl.building import BuiltSimulator, first_error

_EXIT_SECONDS = 5
# Closing an FST file compresses it.
_EXIT_SECONDS_WITH_WAVES = 120


class Child:
    """A running simulator. All that it prints goes to a log, which is kept only if it fails."""

    def __init__(self, name: str, simulator: BuiltSimulator, settings: Mapping[str, str], waves: Path | None) -> None:
        self._name, self._simulator = name, simulator
        self._waves = waves.absolute() if waves else None
        self._folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=cache_folder("runs")))
        simulator.furnish(self._folder)
        self._log = self._folder / "simulator.log"
        self._closed = self._awaiting_reply = False
        self._socket, theirs = socket.socketpair()
        with theirs, self._log.open("wb") as log:
            try:
                self._process = subprocess.Popen(
                    simulator.command,
                    cwd=self._folder,
                    env={**simulator.environment, **settings, wire.SOCKET_VARIABLE: str(theirs.fileno())},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[theirs.fileno()],
                    # Ctrl-C is for the engine alone, which may still want the counters.
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                shutil.rmtree(self._folder, ignore_errors=True)
                raise StallscopeError(f"cannot start {simulator.command[0]}: {error.strerror}") from None

    def request(self, operation: wire.Operation, target: int, operand: int = 0, data: bytes = b"") -> tuple[int, bytes]:
        """Returns the reply's result and data."""
        if self._closed or self._awaiting_reply:
            raise RuntimeError(f"the {self._name} engine is closed, or was interrupted within a request")
        self._awaiting_reply = True
        try:
            self._socket.sendall(wire.REQUEST.pack(operation, target, operand, len(data)) + data)
            result, size = wire.REPLY.unpack(wire.receive(self._socket, wire.REPLY.size))
            reply = wire.receive(self._socket, size)
        except (ConnectionError, EOFError):
            self._stop()
            code = self._process.returncode
            how = f"was ended by signal {-code}" if code < 0 else "stopped unexpectedly"
            how += first_error(self._log)
            raise StallscopeError(f"the {self._name} simulator {how}; its output is in {self._log}") from None
        self._awaiting_reply = False
        return result, reply

    def close(self) -> None:
        if self._closed:
            return
        self._stop()
        if self._waves and self._process.returncode:
            raise StallscopeError(f"the {self._name} simulator could not finish its waves; see {self._log}")
        shutil.rmtree(self._folder, ignore_errors=True)

    def _stop(self) -> None:
        self._closed = True
        self._socket.close()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS_WITH_WAVES if self._waves else _EXIT_SECONDS)
        finally:
            self._process.kill()
            self._process.wait()
        if self._waves and self._simulator.waves and (written := self._folder / self._simulator.waves).exists():
            try:
                shutil.move(written, self._waves)
            except OSError as error:
                raise StallscopeError(f"cannot move {written} to '{self._waves}': {error.strerror}") from None
