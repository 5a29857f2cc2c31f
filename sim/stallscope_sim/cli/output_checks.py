"""Refuses, before a command does its work, the outputs that it could not write afterwards."""

import argparse
import os
from collections.abc import Iterable, Iterator

from stallscope.design.errors import StallscopeError
from stallscope.design.inputs import inputs_among

from . import outputs
from .streams import stop_runs_that_nobody_reads

_FILE_OPTIONS = ("json", "csv", "trace", "html", "waves", "patch")


def check_outputs(arguments: argparse.Namespace, folder: str | None = None) -> None:
    """`folder` is one that the command will create if need be, and write into."""
    if folder:
        outputs.try_folder(folder)
    elif not any(_files(arguments)):
        stop_runs_that_nobody_reads()
    _refuse_sharing(_files(arguments))
    for option, path in _files(arguments):
        if path != "-":
            _check_file(option, path, folder)


def check_against_inputs(arguments: argparse.Namespace) -> None:
    """Call it once the design is loaded, since only that shows which files it reads."""
    for option, path in _files(arguments):
        if path != "-":
            refuse_inputs(option, [path])


def check_files_in(folder: str, names: Iterable[str], option: str, arguments: argparse.Namespace) -> None:
    """The files that `option` will write in its folder, whose names depend on the design."""
    paths = [os.path.join(folder, name) for name in names]
    _refuse_sharing([*((option, path) for path in paths), *_files(arguments)])
    refuse_inputs(option, paths)


def refuse_inputs(option: str, paths: Iterable[str]) -> None:
    if read := next(iter(inputs_among(paths).values()), None):
        raise StallscopeError(f"{option} would overwrite {read}, which is an input; give the output a path of its own")


def _files(arguments: argparse.Namespace) -> Iterator[tuple[str, str]]:
    return ((f"--{name}", path) for name in _FILE_OPTIONS if (path := getattr(arguments, name, None)))


def _refuse_sharing(files: Iterable[tuple[str, str]]) -> None:
    options_by_file: dict[str, str] = {}
    for option, path in files:
        other = options_by_file.setdefault(path if path == "-" else os.path.realpath(path), option)
        if other != option:
            raise StallscopeError(f"{other} and {option} both write to {path}; give each a path of its own")


def _check_file(option: str, path: str, folder: str | None) -> None:
    if os.path.isdir(path) or path == folder:
        raise StallscopeError(f"{option} needs a file, but {path} is a folder; add a file name")
    if os.path.dirname(path) != folder or os.path.exists(os.path.dirname(path)):
        outputs.try_file(path)
