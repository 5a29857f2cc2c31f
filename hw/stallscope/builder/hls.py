"""The design of a Vitis HLS project."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Start
from stallscope.design.resources import Channel, Words
from stallscope.frontend.hls.elaboration import HlsDesign
from stallscope.frontend.hls.ports import Contents
from stallscope.frontend.hls.project import Project
from stallscope.frontend.hls.reading import read_hls

from .design import CLOCK_MHZ, Design
from .io_channels import IoChannels
from .runtime import Runtime


class ProjectDesign(Design):
    """No line of Python declares its parts. Nothing stands between a call and its kernels, as in co-simulation."""

    def __init__(self, project: Project, contents: Contents) -> None:
        super().__init__(project.clock_mhz or CLOCK_MHZ, runtime=Runtime(transfer_us=0, launch_us=0))
        self._where, self._starts = project.where, ()
        options = self._options
        if report := options.report:
            if report.top != project.top:
                made_of = f"'{report.top}'" if report.top else "OpenCL C"
                message = f"the report in {report.path} is of {made_of}, and not of '{project.top}': give its solution"
                raise StallscopeError(message, project.where)
            options, self._files[str(project.where.file)] = options.for_report(report), True
        read = read_hls(project, options.for_hls(), contents, options.report)
        notices = (*read.notices, *options.hls_notices(self._parts.clock_mhz, read.where))
        self.hardware: HlsDesign = replace(read, notices=notices)
        self._parts.add_project(self.hardware)

    @property
    def io(self) -> IoChannels:
        return self._parts.io

    def feed(self, port: Channel, words: Words) -> None:
        self._parts.io.feed(port, words)

    def warn(self, notice: Notice) -> None:
        self._parts.warn(notice)

    def start(self, starts: Iterable[Start]) -> None:
        self._starts = tuple(starts)

    def replay(self, calls: Callable[[Any], object], results: Mapping[str, Words]) -> None:
        """See `Program.known_results`."""
        self._hosts, self._starts, self._known_results = [calls], None, results
