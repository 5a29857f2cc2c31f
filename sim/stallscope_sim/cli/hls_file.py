"""Makes a design of Vitis HLS C++, or of a project, and the options that come with it."""

import argparse
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stallscope.builder import Design
from stallscope.builder.hls import ProjectDesign
from stallscope.builder.kernel_files import macro_text
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.network import Parameter, Start
from stallscope.design.resources import Channel, Words
from stallscope.design.spelling import no_such
from stallscope.design.statements import Read, walk
from stallscope.frontend.hls.ports import Port
from stallscope.frontend.hls.project import SOURCE_SUFFIXES, Project, SourceFile
from stallscope.frontend.hls.projects import read_project
from stallscope_sim.design_function import ImpliedDesign

from .argument_values import Argument, arguments_of, placeholder
from .kernel_options import KERNEL_OPTIONS
from .port_options import PortOption, describe_ports, port_options

_ONLY_FOR_OPENCL = ("--board", "--bank", "--no-interleaving", "--global-size", "--local-size", "--launch", "--function")


@dataclass(frozen=True)
class HlsFile(ImpliedDesign):
    """Takes the place of a design file's `design()`. Its keyword arguments are the preprocessor's macros."""

    path: Path
    top: str | None
    sources: Sequence[str]
    testbench: Sequence[str]
    include: Sequence[str]
    clock_mhz: float | None
    arguments: Mapping[str, str]
    port_options: Sequence[PortOption]
    depths: Mapping[str, int]
    max_cycles: int | None
    launches: bool
    """Whether the command runs the design."""
    exported_memory: str | None
    """As in `Project`."""

    @classmethod
    def from_options(cls, path: Path, options: argparse.Namespace, *, launches: bool) -> "HlsFile":
        for flag in _ONLY_FOR_OPENCL:
            if getattr(options, KERNEL_OPTIONS[flag]):
                raise StallscopeError(f"{flag} is for OpenCL C; pragmas settle that in C++, so leave it out")
        if getattr(options, "cluster", None):
            raise StallscopeError("a C++ design cannot be sent to a cluster's workers; leave out --cluster")
        if options.testbench and options.kernel_arguments:
            raise StallscopeError("a test bench gives the top function's arguments; leave out --arg or --testbench")
        return cls(
            path,
            options.top,
            options.sources,
            options.testbench,
            options.include,
            options.clock_mhz,
            dict(options.kernel_arguments),
            port_options(options),
            dict(options.depths),
            getattr(options, "max_cycles", None),
            launches,
            (options.memory or "") if "memory" in options else None,
        )

    def __call__(self, /, **settings: object) -> Design:
        project = self._project(settings)
        given = arguments_of(self.arguments, settings)

        def contents(port: Port) -> int | Words | None:
            return given[port.name].contents(port.storage.element, least=1) if port.name in given else None

        design = ProjectDesign(project, contents)
        if project.testbench and self.launches and not given:
            from stallscope_sim.testbench import drive  # It brings in the model.

            drive(design, project, self.depths, self.max_cycles)
        else:
            self._call_once(design, given)
        # Only now, as a test bench makes its calls one after the other, which is no time that a source could keep.
        used = set(design.hardware.channels)
        names = {
            each: (each.name, port.name) for port in design.hardware.ports for each in port.channels if each in used
        }
        describe_ports(design.io, names, _read_channels(design), self.port_options)
        return design

    def _project(self, settings: Mapping[str, object]) -> Project:
        if self.path.suffix.lower() in SOURCE_SUFFIXES and not self.path.is_dir():
            project = Project(Source(str(self.path), 1), Path.cwd(), sources=[SourceFile(self.path)])
        else:
            project = read_project(self.path)
        project.top, project.clock_mhz = self.top or project.top, self.clock_mhz or project.clock_mhz
        project.exported_memory = self.exported_memory
        project.sources += map(_source, self.sources)
        project.testbench = [*map(_source, self.testbench)] or project.testbench
        flags = [f"-D{name}={macro_text(name, value)}" for name, value in settings.items()]
        flags += [
            f"-I{folder}" for folder in (*self.include, *dict.fromkeys(each.path.parent for each in project.sources))
        ]
        for files in (project.sources, project.testbench):
            files[:] = [replace(each, flags=(*each.flags, *flags)) for each in files]
        if not project.top:
            raise StallscopeError("nothing names the top function: add --top NAME", project.where)
        return project

    def _call_once(self, design: ProjectDesign, given: Mapping[str, Argument]) -> None:
        hardware = design.hardware
        known = dict.fromkeys(
            name for port in hardware.ports for name in (port.name, *(each.name for each in port.channels))
        )
        if unknown := [name for name in given if name not in known]:
            raise StallscopeError(f"--arg {unknown[0]}: {no_such('parameter', unknown[0], known)}")
        read = _read_channels(design)
        for port in hardware.ports:
            for channel in (each for each in port.channels if each in read):
                if argument := given.get(channel.name) or given.get(port.name):
                    design.feed(channel, argument.port_data(channel.type))
                elif channel is port.channels[0]:
                    message = f"stream '{port.name}' gets no data: add --arg {port.name}=COUNT, or a test bench"
                    design.warn(Notice("unfed-port", message, hardware.where))
        needed = dict.fromkeys(
            each for kernel in hardware.kernels for each in kernel.parameters if isinstance(each, Parameter)
        )
        if missing := [f"{each.name}={placeholder(each.type)}" for each in needed if each.name not in given]:
            if self.launches:
                options = shlex.join(word for each in missing for word in ("--arg", each))
                raise StallscopeError(f"arguments are missing: add {options}, or a test bench", hardware.where)
            return
        values = {each.name: given[each.name].value(each) for each in needed}
        launched = (kernel for kernel in hardware.kernels if not kernel.autorun)
        design.start(Start(kernel.name, tuple(values[each.name] for each in kernel.parameters)) for kernel in launched)


def _read_channels(design: ProjectDesign) -> set[Channel]:
    statements = (each for kernel in design.hardware.kernels for each in walk(kernel.units[0]))
    return {each.channel for each in statements if isinstance(each, Read)}


def _source(name: str) -> SourceFile:
    if not os.path.isfile(name):
        raise StallscopeError(f"there is no file {name}; check the path")
    return SourceFile(Path(name))
