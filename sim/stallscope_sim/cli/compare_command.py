"""`stallscope compare`: what changed between two results."""

import argparse
import sys
from pathlib import Path

from stallscope.design.errors import StallscopeError
from stallscope.design.inputs import note_read
from stallscope_sim.profile.changes import Comparison, compare
from stallscope_sim.profile.stored import StoredRun, stored_run
from stallscope_sim.report.changes import comparison_members
from stallscope_sim.report.json_text import object_text

from . import outputs
from .option_values import output_file
from .options import add_all_option, add_json_option
from .output_checks import check_against_inputs, check_outputs
from .status import STOPPED, SUCCESS

_MOST_MIB = 512


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Show what changed between the results of two runs, largest first."
    parser.epilog = (
        "Try: stallscope run link --json before.json\n"
        "     stallscope run link -D lanes=4 --json after.json\n"
        "     stallscope compare before.json after.json\n\n"
        "Exit status: 0 compared, 2 bad input, 3 Ctrl-C."
    )
    add = parser.add_argument
    add("before", metavar="BEFORE", help="the JSON of a run")
    add("after", metavar="AFTER", help="the JSON of a later run; - is standard input")
    add_json_option(parser)
    add("--html", type=output_file, metavar="PATH", help="write the comparison as one page")
    add_all_option(parser)
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    paths = arguments.before, arguments.after
    if paths == ("-", "-"):
        raise StallscopeError("standard input can hold only one result; give the other as a file")
    for path in paths:
        note_read(path)  # Before any can fail, so that the error in the one does not replace the other.
    check_outputs(arguments)
    check_against_inputs(arguments)
    comparison = compare(*map(_read, paths))
    is_whole = outputs.write_each(
        {
            arguments.html: lambda path: outputs.write_text(path, [_page(comparison, *paths)]),
            arguments.json: lambda path: outputs.write_text(path, object_text(comparison_members(comparison))),
        }
    )
    if arguments.json != "-":
        from stallscope_sim.report.changes_text import print_comparison  # Rich is slow to import.

        print_comparison(comparison, sys.stdout, everything=arguments.all)
    return SUCCESS if is_whole else STOPPED


def _read(path: str) -> StoredRun:
    name = "standard input" if path == "-" else path
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read((_MOST_MIB << 20) + 1)
    except OSError as error:
        raise StallscopeError(f"cannot read {name}: {error.strerror}; give the JSON file of a run") from None
    if len(data) > _MOST_MIB << 20:
        raise StallscopeError(f"{name} is larger than {_MOST_MIB} MiB; compare runs with fewer commands")
    return stored_run(data, name)


def _page(comparison: Comparison, before: str, after: str) -> str:
    from stallscope_sim.report.html.changes_page import comparison_html  # The pages are slow to import.
    from stallscope_sim.report.html.document import Heading

    # Results of one name are told apart by their folders.
    parts = 1 + (Path(before).name == Path(after).name)
    names = (str(Path(*Path(path).parts[-parts:])) for path in (before, after))
    return comparison_html(comparison, Heading(" → ".join(names), ""))
