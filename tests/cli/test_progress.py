"""The progress line and Ctrl-C, in a process of its own and on a real terminal."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

MAIN = "import sys; from stallscope_sim.cli import main; status = main(); {after}; sys.exit(status)"
LONG = """
    def design(depth=0, n=2**30):
        d = ss.Design()
        first, second = d.channel("first", ss.u32, depth=depth), d.channel("second", ss.u32)
        @d.kernel
        def give():
            for i in range(64):
                first.write(ss.u32(i))
            second.write(1)
        @d.kernel
        def take():
            x = second.read()
            for i in range(64):
                first.read()
            while x != 0:
                x = x * 3 + (x >> 7 & 2)
        return d
"""
# Stands for LLVM at work on a large design: no signal ends it, and it takes longer than any test may.
SLOW_COMPILER = """
import itertools, signal, sys, time
from stallscope_sim.model.native import Native
real, count = Native.__init__, itertools.count()
def slow(*arguments, **options):
    if "loop" not in arguments[2] and next(count) == {which}:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        print("compiling", file=sys.__stderr__, flush=True)
        time.sleep(600)
    real(*arguments, **options)
Native.__init__ = slow
"""


class Screen:
    def __init__(self, descriptor, child):
        self.descriptor, self.child, self.raw = descriptor, child, b""

    @property
    def text(self):
        return re.sub(r"\x1b\[[\d;]*m", "", self.raw.decode(errors="replace"))

    def read_until(self, pattern):
        while not re.search(pattern, self.text):
            assert select.select([self.descriptor], [], [], 60)[0], self.text[-500:]
            self.raw += os.read(self.descriptor, 4096)

    def finish(self):
        out, _ = self.child.communicate(timeout=60)
        with suppress(OSError):
            while piece := os.read(self.descriptor, 4096):
                self.raw += piece
        return self.child.returncode, json.loads(out)

    def interrupt(self):
        self.child.send_signal(signal.SIGINT)
        return self.finish()


@pytest.fixture
def on_terminal(tmp_path):
    @contextmanager
    def start(*argv, before="", after="pass"):
        screen, terminal = pty.openpty()
        with subprocess.Popen(
            [sys.executable, "-c", f"{before}\n{MAIN.format(after=after)}", *argv, "--json", "-"],
            cwd=tmp_path,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "90", "STALLSCOPE_CACHE": str(tmp_path / "cache")},
            stdout=subprocess.PIPE,
            stderr=terminal,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child:
            os.close(terminal)
            try:
                yield Screen(screen, child)
            finally:
                child.kill()
                os.close(screen)

    return start


@pytest.mark.parametrize(
    ("argv", "words", "verdict"),
    [
        (["run", "-D", "depth=64", "--html", "page.html"], r"Running .* cycles  \S+ ?\w? cycles/s  0:00", "limit"),
        (["run"], r"searching for a fix .* runs? ", "deadlock"),
        (["check", "-D", "depth=64"], "Running", "limit"),
        (["size"], r"trying deep channels .* runs? ", "limit"),
    ],
)
def test_a_long_command_shows_its_progress_until_ctrl_c(on_terminal, design_file, tmp_path, argv, words, verdict):
    with on_terminal(argv[0], design_file(LONG), *argv[1:]) as screen:
        screen.read_until(words)
        status, result = screen.interrupt()
    assert (status, result["verdict"]) == (3, verdict)
    assert screen.text.endswith("\r\x1b[K") and "\n" not in screen.text
    assert max(len(line.removesuffix("\x1b[K")) for line in screen.text.split("\r")) < 90
    assert "--html" not in argv or "Stopped unfinished" in (tmp_path / "page.html").read_text()


def test_what_a_host_prints_takes_the_place_of_the_line(on_terminal, design_file, tmp_path):
    file = design_file("""
        import os, time
        def design():
            d = least()
            @d.host
            def main(h):
                while not os.path.exists("seen"):
                    time.sleep(0.02)
                print("half", end="", flush=True)
                time.sleep(0.5)
                print(" and whole")
            return d
    """)
    with on_terminal("run", file) as screen:
        screen.read_until("Running")
        (tmp_path / "seen").touch()
        assert screen.finish()[0] == 0
    assert "\r\x1b[Khalf and whole\r\n" in screen.text


def test_a_short_run_shows_nothing_and_imports_no_rich(on_terminal):
    patient = "import stallscope_sim.cli.progress as progress; progress._QUIET_SECONDS = 600"
    with on_terminal("run", "link", "-D", "n=10", before=patient, after="assert 'rich' not in sys.modules") as screen:
        assert screen.finish()[0] == 0
    assert screen.text == ""


@pytest.mark.parametrize(("which", "key", "words"), [(0, "error", "before there was"), (1, "hang", "was interrupted")])
def test_ctrl_c_does_not_wait_for_the_compiler(on_terminal, design_file, which, key, words):
    with on_terminal("run", design_file(LONG), before=SLOW_COMPILER.format(which=which)) as screen:
        screen.read_until("compiling")
        status, result = screen.interrupt()
    assert status == 3 and words in str(result[key]) and "Traceback" not in screen.text


def test_ctrl_c_during_a_compilation_in_mid_run_gives_the_profile_so_far(on_terminal, run_json):
    long_link = ("link", "-D", "n=2000000000")
    with on_terminal("run", *long_link, before=SLOW_COMPILER.format(which=1)) as screen:
        screen.read_until("compiling")
        status, result = screen.interrupt()
    assert (status, result["verdict"]) == (3, "limit") and result["sites"][0]["transfers"] > 0
    assert run_json(*long_link, "--max-cycles", result["cycles"])["sites"] == result["sites"]
