"""Refuses, before a command does its work, the outputs that it could not write afterwards."""

import argparse
import os

from stallscope.design.errors import StallscopeError

from . import outputs

_FILE_OPTIONS = ("json", "csv", "trace", "html", "waves")


def check_outputs(arguments: argparse.Namespace, folder: str | None = None) -> None:
    """`folder` is one that the command will create if need be, and write into."""
    if folder:
        outputs.try_folder(folder)
    options_by_file: dict[str, str] = {}
    for name in _FILE_OPTIONS:
        option, path = f"--{name}", getattr(arguments, name, None)
        if path is None:
            continue
        other = options_by_file.setdefault(path if path == "-" else os.path.realpath(path), option)
        if other != option:
            raise StallscopeError(f"{other} and {option} both write to {path}; give each a path of its own")
        if path != "-":
            _check_file(option, path, arguments.file, folder)


def refuse_overwriting(option: str, output: str, input_path: str) -> None:
    if os.path.isfile(output) and os.path.isfile(input_path) and os.path.samefile(output, input_path):
        raise StallscopeError(f"{option} would overwrite {input_path}; give the output a path of its own")


def _check_file(option: str, path: str, design_path: str, folder: str | None) -> None:
    if os.path.isdir(path) or path == folder:
        raise StallscopeError(f"{option} needs a file, but {path} is a folder; add a file name")
    refuse_overwriting(option, path, design_path)
    if os.path.dirname(path) != folder or os.path.exists(os.path.dirname(path)):
        outputs.try_file(path)
