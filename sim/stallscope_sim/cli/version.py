"""`--version`."""

import argparse
from typing import Any

from .outputs import write_lines


def version_line() -> str:
    from importlib import metadata  # It is slow to import, and a run does without.

    try:
        return f"stallscope {metadata.version('stallscope')}"
    except metadata.PackageNotFoundError:
        return "stallscope (not installed, so of unknown version)"


class ShowVersion(argparse.Action):
    """Unlike argparse's own action, it looks the version up only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        write_lines([version_line()])
        parser.exit()
