"""Makes a design of an OpenCL C file and the host program after `--`. The file is read once the program loads it."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from stallscope.builder import Design, Program, compiling_with, finalize, options_in_force
from stallscope.builder.bare import BareDesign
from stallscope.design.errors import StallscopeError
from stallscope.design.inputs import note_read
from stallscope_sim.design_function import ImpliedDesign
from stallscope_sim.opencl.builds import BuildOptions, HostProgram

from .kernel_file import KernelFile
from .kernel_options import KERNEL_OPTIONS, is_kernel_file

_THE_HOSTS = ("--bank", "--global-size", "--local-size", "--launch")


@dataclass(frozen=True)
class HostedFile(ImpliedDesign):
    path: Path
    file: KernelFile
    command: Sequence[str]
    charges_time: bool

    @classmethod
    def from_options(cls, path: Path, options: argparse.Namespace) -> "HostedFile":
        if not is_kernel_file(path.name):
            raise StallscopeError("a host program drives a .cl file; give that, or leave out -- and what follows it")
        if not options.host_command:
            raise StallscopeError("name the host program after --, as in `-- ./host ARGUMENTS`")
        if getattr(options, "cluster", None):
            raise StallscopeError("a host program cannot be sent to a cluster's workers; leave out --cluster")
        for flag in _THE_HOSTS:
            if getattr(options, KERNEL_OPTIONS[flag]):
                raise StallscopeError(f"{flag} is for a bare .cl file; a host program settles that, so leave it out")
        return cls(
            path, KernelFile.from_options(path, options, launches=False), options.host_command, options.host_time
        )

    def varied(self, clock_mhz: float | None, arguments: Mapping[str, str]) -> "HostedFile":
        return replace(self, file=cast(KernelFile, self.file.varied(clock_mhz, arguments)))

    def __call__(self, /, **settings: object) -> Design:
        file, given = self.file, options_in_force(None)
        note_read(str(self.path))

        def read(path: Path, options: BuildOptions) -> Program:
            asked = replace(file, path=path, include=(*options.include, *file.include, str(self.path.parent)))
            flags = replace(
                given, fp_relaxed=given.fp_relaxed or options.fp_relaxed, global_offsets=options.global_offsets
            )
            if path != self.path:
                asked, flags = replace(asked, arguments={}, port_options=()), replace(flags, report=None)
            with compiling_with(flags):
                design = asked.without_launches(settings | dict(options.defines))
                design.use_host_program(host)
                return finalize(design)

        host = HostProgram(self.command, self.path, read, file.no_interleaving, self.charges_time)
        blank = BareDesign(self.path, file.clock_mhz, file.board)
        blank.use_host_program(host)
        return blank
