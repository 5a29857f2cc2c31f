"""A running test bench: its requests, and what it prints. The other end is `stallscope/bench.h`."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

_NUMBER = 8


class EndedError(Exception):
    """The program has stopped asking."""


class Bench:
    def __init__(self, program: Path, arguments: Sequence[str], folder: Path) -> None:
        self.is_heard = True
        """What it prints is passed on."""
        with ExitStack() as stack:
            self._printed = stack.enter_context(tempfile.TemporaryFile("a+b"))
            self._shown = 0
            (requests, its_requests), (its_replies, replies) = os.pipe(), os.pipe()
            self._requests = stack.enter_context(open(requests, "rb"))
            self._replies = stack.enter_context(open(replies, "wb", buffering=0))
            named = {"STALLSCOPE_REQUESTS": str(its_requests), "STALLSCOPE_REPLIES": str(its_replies)}
            try:
                self._process = subprocess.Popen(
                    [program, *arguments],
                    cwd=folder,
                    env=os.environ | named,
                    stdout=self._printed,
                    stderr=subprocess.STDOUT,
                    pass_fds=(its_requests, its_replies),
                    start_new_session=True,
                    preexec_fn=_lift_stack_limit,
                )
            finally:
                os.close(its_requests)
                os.close(its_replies)
            self._cleanup = stack.pop_all()

    def take(self, size: int) -> bytes:
        if len(data := self._requests.read(size)) < size:
            raise EndedError
        return data

    def number(self) -> int:
        return int.from_bytes(self.take(_NUMBER), "little")

    def reply(self, parts: Sequence[int | bytes]) -> None:
        self._show()
        data = memoryview(
            b"".join(each.to_bytes(_NUMBER, "little") if isinstance(each, int) else each for each in (0, *parts))
        )
        with suppress(BrokenPipeError):
            while data:
                data = data[self._replies.write(data) :]

    def status(self) -> int:
        """Waits for its end."""
        return self._process.wait()

    def close(self) -> None:
        with self._cleanup:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._show()

    def fall_silent(self) -> None:
        self._show()
        self.is_heard = False

    def _show(self) -> None:
        self._printed.seek(self._shown)
        text = self._printed.read()
        self._shown += len(text)
        if text and self.is_heard:
            sys.stdout.write(text.decode(errors="replace"))
            sys.stdout.flush()


def _lift_stack_limit() -> None:
    """Test benches keep whole frames in local arrays."""
    most = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (most, most))
