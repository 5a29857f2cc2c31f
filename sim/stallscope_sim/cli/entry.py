"""Reads the command line, runs the command, and turns every failure into a message and a status."""

import argparse
import linecache
import os
import re
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from stallscope.design.errors import StallscopeError
from stallscope.design.inputs import inputs_among, recording
from stallscope.design.spelling import no_such
from stallscope_sim.engine.interruptible import terminations_as_interrupts
from stallscope_sim.report.formatting import position_text, printable
from stallscope_sim.report.json_text import error_json

from .example_files import shipped_examples
from .options import add_json_option
from .outputs import is_stream, late_errors, write_text, written
from .parser import CommandParser, Parser
from .status import BAD_INPUT, STOPPED
from .streams import prepare_standard_streams
from .version import ShowVersion

_DEBUG = "STALLSCOPE_TRACEBACK"
_RESULT_OR_EMPTY = re.compile(rb'\s*(\{\s*"format": \d|$)')
_COMMANDS = {
    "run": "profile a design, and tell whether it finishes",
    "check": "tell whether a design finishes under any timing",
    "loops": "show each loop's II and latency, without a run",
    "size": "find the least channel depths",
    "sweep": "run every combination of some parameters",
    "compare": "show what changed between two results",
    "verilog": "export a design as Verilog with AXI ports",
    "synth": "build a bitstream, and report its area and Fmax",
    "board": "read the profile of a bitstream that runs on a board",
    "examples": "list the examples, or copy one out",
    "cflags": "print the C flags that find the header for Intel's OpenCL extensions",
    "doctor": "tell which tools were found, and how to get the rest",
}
_WITH_HOST = ("run", "check", "size", "sweep")
_EPILOG = """\
to begin:
  stallscope run link          profile an example
  stallscope examples link     copy it here to edit
  stallscope COMMAND --help    show a command's options

A design file is a program, and runs with your rights."""


def execute(argv: Sequence[str] | None) -> int:
    late_errors.clear()
    written.clear()
    prepare_standard_streams(_note_lost_output)
    with terminations_as_interrupts(), recording():
        status = _execute(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    for error in late_errors:
        _report(error, None)
    return BAD_INPUT if late_errors else status


def _execute(argv: Sequence[str]) -> int:
    json_path, host_command = None, None
    if "--" in argv and argv[0] in _WITH_HOST and any(map(_may_be_file, argv[1 : argv.index("--")])):
        argv, host_command = argv[: argv.index("--")], argv[argv.index("--") + 1 :]
    try:
        json_path = _json_destination(argv)
        arguments = _parser(argv).parse_args(argv)
        arguments.host_command = host_command
        status: int = arguments.execute(arguments)
        return status
    except SystemExit:  # From --help or --version.
        if not late_errors:
            raise
        return BAD_INPUT
    except KeyboardInterrupt:
        if json_path not in written:
            _report(StallscopeError("interrupted before there was a result"), json_path)
        return STOPPED
    except Exception as error:
        if os.environ.get(_DEBUG):
            traceback.print_exc()
        _report(error if isinstance(error, StallscopeError) else _unexpected(error), json_path)
        return BAD_INPUT


def _may_be_file(word: str) -> bool:
    """With no FILE before it, `--` only ends the options."""
    return word.lower().endswith((".cl", ".py")) or word in shipped_examples()


def _note_lost_output(error: OSError) -> None:
    late_errors.append(StallscopeError(f"cannot write to standard output: {error.strerror}; redirect it elsewhere"))


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    """Only the command that is named is imported, to start sooner."""
    if not argv or not (argv[0] in _COMMANDS or argv[0] in ("-h", "--help", "--version")):
        raise _no_command(argv)
    parser = Parser(
        prog="stallscope",
        description="Find the stalls and deadlocks of an FPGA dataflow design.",
        epilog=_EPILOG,
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, parser_class=CommandParser)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in argv[:1]:
            import_module(f".{name}_command", __package__).configure(command)
    return parser


def _no_command(argv: Sequence[str]) -> StallscopeError:
    if not argv:
        return StallscopeError(f"name a command: {', '.join(_COMMANDS)}; see stallscope --help")
    if argv[0].endswith((".py", ".cl")) or argv[0] in shipped_examples():
        return StallscopeError(f"a command comes before the file, as in `stallscope run {argv[0]}`")
    if argv[0].startswith("-"):
        return StallscopeError("a command comes first, as in `stallscope run FILE [options]`; see stallscope --help")
    if argv[0] in ("help", "version"):
        return StallscopeError(f"there is no command {argv[0]!r}; run `stallscope --{argv[0]}`")
    return StallscopeError(no_such("command", argv[0], _COMMANDS))


def _json_destination(argv: Sequence[str]) -> str | None:
    """Read on its own, so that a mistake in any other option is reported there too."""
    parser = Parser(prog="stallscope", add_help=False)
    add_json_option(parser)
    destination: str | None = parser.parse_known_args(argv)[0].json
    return destination


def _unexpected(error: Exception) -> StallscopeError:
    if isinstance(error, MemoryError):
        return StallscopeError("this machine ran out of memory; make the design smaller")
    return StallscopeError(
        f"Stallscope itself failed with {type(error).__name__}: {error}; "
        f"please report this, with the traceback that {_DEBUG}=1 prints"
    )


def _may_take_error(path: str) -> bool:
    """A command that failed may not have come to read all its inputs. So its error replaces only an earlier result."""
    if path == "-" or is_stream(path) or not os.path.exists(path):
        return True
    try:
        with recording(), open(path, "rb") as file:
            start = file.read(64)
    except OSError:
        return False
    return bool(_RESULT_OR_EMPTY.match(start)) and not inputs_among([path])


def _report(error: StallscopeError, json_path: str | None) -> None:
    if json_path and _may_take_error(json_path):
        with suppress(StallscopeError):  # The error may be that this very path cannot be written.
            write_text(json_path, error_json(error))
    if json_path != "-":
        text = f"{position_text(error.where) if error.where else 'stallscope'}: error: {error.message}"
        if error.where and (line := linecache.getline(error.where.file, error.where.line).strip()):
            text += f"\n    {line}"
        print(printable(text), file=sys.stderr)
