"""Follows a page as its reader would, in an empty folder: saves its files, runs its code and compares its output.

python -m tests.docs.reader docs/guide/vitis.md

That also runs the commands that are marked as too slow. docs/architecture.md lists the marks.
"""

import contextlib
import doctest
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from stallscope_sim.cli import main
from stallscope_sim.cli.entry import _COMMANDS
from stallscope_sim.cli.example_files import shipped_examples
from stallscope_sim.cli.parser import Parser
from tests.docs.pages import CHECKOUT, blocks, commands

FILES = Path(__file__).with_name("files")
"""What pages speak of without showing it whole."""
EXCUSES = ("too slow", "needs hardware", "needs a cluster")
_PROGRAMS = ("cat", "cc", "patch")
"""The other programs that are run. The rest install, build or test the checkout."""
_BAD_INPUT = 2


class Reader:
    def __init__(self, *, patient=False):
        self._patient = patient
        self._names = {}
        self._status = None
        shutil.copytree(FILES, ".", dirs_exist_ok=True)
        Path("examples").symlink_to(CHECKOUT / "examples")

    def follow(self, block):
        try:
            self._follow(block)
        except Exception as error:
            error.add_note(f"in the code at {block.where}")
            raise

    def _follow(self, block):
        match block.mark, block.language:
            case "file", _:
                Path(block.subject).write_text(block.text, encoding="utf-8")
                if block.language == "python":
                    self._execute(block.subject)
            case "edits", "diff":
                _edit(Path(block.subject), block.text)
            case "part of", _:
                _check_excerpt(Path(block.subject), block.text)
            case "" | "after", "python":
                assert "def design(" not in block.text, "save this design as a file, and give a command that runs it"
                if block.mark:
                    self._execute(block.subject)
                self._execute_block(block)
            case "not run", "python":
                assert block.subject == "too slow"
                compile(block.text, block.where, "exec")
                if self._patient:
                    self._execute_block(block)
            case "not run", "" | "console" | "sh":
                assert block.subject in EXCUSES
                for line, quoted in commands(block):
                    self._type(line, quoted, runs=self._patient and block.subject == "too slow")
            case "", "" | "console" | "sh":
                listed = commands(block)
                assert any(_is_command(line) for line, _ in listed), "give this output its command, after `$ `"
                for line, quoted in listed:
                    assert not re.search(r"stallscope (synth|board)|--cluster", line), "mark this block as not run"
                    self._type(line, quoted, runs=not re.search(r"\bFILE\b", line))
            case "", "inline":
                if block.text.startswith("stallscope ") and not block.text.startswith("stallscope COMMAND"):
                    self._type(block.text, "", runs=_is_complete(block.text.split()))
            case "", "text":
                pass
            case _:
                raise AssertionError(f"no test can use {block.language} code with the mark {block.mark!r}")

    def _execute(self, path):
        path = Path(path).absolute()
        exec(compile(path.read_bytes(), path, "exec"), self._names)

    def _execute_block(self, block):
        # Kernels are compiled from their source, so it has to be in a file.
        path = Path(re.sub(r"\W", "_", block.where) + ".py")
        path.write_text(block.text, encoding="utf-8")
        self._execute(path)

    def _type(self, line, quoted, *, runs):
        program, *words = shlex.split(line, comments=True)
        is_stallscope = Path(program).name == "stallscope"
        if is_stallscope:
            _check_options(words)
        if not runs:
            return
        if is_stallscope:
            self._status, output = _stallscope(words)
            is_refused = self._status == _BAD_INPUT
            assert is_refused == ("error:" in quoted), f"`{line}` gave status {self._status}:\n{output}"
        elif line == "echo $?":
            output = f"{self._status}\n"
        elif program in _PROGRAMS:
            output = subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout
        else:
            return
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert not quoted or doctest.OutputChecker().check_output(quoted, output, flags), f"`{line}` prints:\n{output}"


def _stallscope(words):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(printed):
        try:
            status = main(words)
        except SystemExit as end:
            status = end.code
    return status, printed.getvalue().replace(f"{CHECKOUT}/", "")


def _is_command(line):
    others = r"\S*(stallscope|make|pip|python|pytest|verilator|fusesoc|dask|openFPGALoader)\b"
    return line.split()[0] in _PROGRAMS or re.match(others, line)


def _is_complete(words):
    """Whether a command within a sentence names a design that is at hand, and can be run in a moment."""
    is_quick = words[1] not in ("synth", "board") and "--engine" not in words
    return is_quick and len(words) > 2 and (words[2] in shipped_examples() or Path(words[2]).is_file())


def _check_options(words):
    """Even a command that is not run must exist, and so must its options."""
    if words[0] in ("--help", "--version"):
        return
    assert words[0] in _COMMANDS
    parser = Parser(prog="stallscope")
    import_module(f"stallscope_sim.cli.{words[0]}_command").configure(parser)
    used = {word for word in words if re.fullmatch(r"--?[A-Za-z][a-z-]*", word)}
    assert used <= set(re.findall(r"--?[\w-]+", parser.format_help()))


def _edit(path, diff):
    for hunk in re.split(r"^@@.*\n", diff, flags=re.MULTILINE):
        lines = hunk.splitlines()
        old, new = ("".join(f"{line[1:]}\n" for line in lines if not line.startswith(sign)) for sign in "+-")
        text = path.read_text(encoding="utf-8")
        assert text.count(old) == 1, f"{path} does not hold these lines once:\n{old}"
        path.write_text(text.replace(old, new), encoding="utf-8")


def _check_excerpt(path, excerpt):
    """Each paragraph's lines are the file's, in order, apart from indentation and comments."""

    def code(text):
        return [bare for line in text.splitlines() if (bare := line.partition("  # ")[0].strip())]

    for paragraph in excerpt.split("\n\n"):
        remaining = iter(code(path.read_text(encoding="utf-8")))
        for line in code(paragraph):
            assert line in remaining, f"{path} lacks: {line}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        reader = Reader(patient=True)
        for each in blocks(sys.argv[1]):
            reader.follow(each)
    print(f"{sys.argv[1]} holds.")
