"""Reads a vendor's report as a `VendorReport`. Each vendor has a module; `sources.py` serves them all."""

import os
from pathlib import Path

from stallscope.design.errors import StallscopeError
from stallscope.design.reported import VendorReport

from . import intel, vitis

__all__ = ["read_report"]


def read_report(path: Path) -> VendorReport:
    if not os.path.exists(path):
        raise StallscopeError(f"there is no report {path}: check the path")
    try:
        found = [(folder, vendor) for vendor in (intel, vitis) for folder in vendor.report_folders(path)]
        if len(found) == 1:
            report: VendorReport = found[0][1].read_folder(found[0][0])
            return report
    except OSError as error:
        raise StallscopeError(
            f"cannot read {error.filename or path}: {error.strerror}; check its permissions"
        ) from None
    if found:
        raise StallscopeError(f"{path} holds several reports: give one, such as {found[0][0]} or {found[1][0]}")
    raise StallscopeError(
        f"{path} is no report: give the folder `reports` that aoc wrote, with its report.html and lib/report_data.js, "
        "or a Vitis solution, with its syn/report/csynth.xml"
    )
