"""Makes a design of a bare OpenCL C file and the options that come with it."""

import argparse
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stallscope.builder import Design
from stallscope.builder.bare import BareDesign
from stallscope.builder.kernel_files import read_kernel_file
from stallscope.design.editing import channel_accesses
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.network import Kernel, Parameter, Start
from stallscope.design.resources import Channel, Pointer
from stallscope.design.spelling import no_such
from stallscope.design.statements import Read
from stallscope.design.types import byte_size
from stallscope_sim.design_function import ImpliedDesign
from stallscope_sim.host.work_sizes import work_sizes

from .argument_values import contents_of, placeholder, value_of
from .kernel_options import Size


@dataclass(frozen=True)
class _Missing:
    """An option that a kernel needs, and that was not given."""

    kernel: Kernel
    flag: str
    value: str
    """With a placeholder, as in `n=NUMBER`."""
    meaning: str
    is_buffer: bool = False


@dataclass(frozen=True)
class KernelFile(ImpliedDesign):
    """Takes the place of a design file's `design()`. Its keyword arguments are the preprocessor's macros."""

    path: Path
    include: Sequence[str]
    functions: Mapping[str, tuple[int, str]]
    clock_mhz: float | None
    board: str | None
    arguments: Mapping[str, str]
    """By `NAME` or `KERNEL.NAME`."""
    global_sizes: Mapping[str, Size]
    """By kernel, or by the empty name for all."""
    local_sizes: Mapping[str, Size]
    launched: Sequence[str]
    launches: bool
    """Whether the command starts kernels. If not, only the arguments that are buffers are needed."""

    @classmethod
    def from_options(cls, path: Path, options: argparse.Namespace, *, launches: bool) -> "KernelFile":
        return cls(
            path,
            options.include,
            dict(options.functions),
            options.clock_mhz,
            options.board,
            dict(options.kernel_arguments),
            dict(options.global_sizes),
            dict(options.local_sizes),
            options.launched,
            launches,
        )

    def function(self) -> "KernelFile":
        return self

    def __call__(self, /, **settings: object) -> Design:
        file = read_kernel_file(self.path, settings, self.include, self.functions, None)
        design = BareDesign(file, Source(str(self.path), 1), self.clock_mhz, self.board)
        read = {each.channel for kernel in file.kernels for each in channel_accesses(kernel) if isinstance(each, Read)}
        ports = {channel: io for channel, io in file.io_names.items() if channel in read}
        self._check_names(file.kernels, ports)
        kernels = [each for each in file.kernels if not each.autorun and each.name in (self.launched or [each.name])]
        missing = [each for kernel in kernels for each in self._missing(kernel)]
        if needed := [each for each in missing if self.launches or each.is_buffer]:
            raise _missing_options_error(needed, has_several_kernels=len(kernels) > 1)
        incomplete = {each.kernel for each in missing}

        # An --arg whose value names a macro takes that macro's value, so that a sweep can vary an argument.
        texts = {key: str(settings.get(text, text)) for key, text in self.arguments.items()}
        buffers = self._add_buffers(design, kernels, texts)
        _feed_ports(design, ports, texts)
        design.start(self._start(kernel, texts, buffers) for kernel in kernels if kernel not in incomplete)
        return design

    def _key(self, kernel: Kernel, parameter: Parameter | Pointer) -> str:
        """The name of the `--arg` for a parameter: the kernel's own if it was given, else the common one."""
        own = f"{kernel.name}.{parameter.name}"
        return own if own in self.arguments else parameter.name

    def _check_names(self, kernels: Sequence[Kernel], ports: Mapping[Channel, str]) -> None:
        by_name = {kernel.name: kernel for kernel in kernels}
        sizes = {"--global-size": self.global_sizes, "--local-size": self.local_sizes}
        owners = [key.rpartition(".")[0] for key in self.arguments if "." in key and key not in ports.values()]
        named = {"--launch": self.launched, "--arg": owners} | {flag: [*filter(None, sizes[flag])] for flag in sizes}
        for flag, names in named.items():
            for name in names:
                if name not in by_name:
                    raise StallscopeError(f"{flag}: {no_such('kernel', name, by_name)}")
                if by_name[name].autorun:
                    raise StallscopeError(f"{flag}: kernel {name!r} is autorun and starts by itself; leave it out")
        for flag, given in sizes.items():
            if "" in given and max(given[""]) > 1 and not any(kernel.ndrange for kernel in kernels):
                raise StallscopeError(f"no kernel asks for a work-item's id, so all are tasks: leave out {flag}")
        for key in (key for key in self.arguments if key not in ports.values()):
            owner, _, name = key.rpartition(".")
            known = [each.name for kernel in kernels if owner in ("", kernel.name) for each in kernel.parameters]
            known += [] if owner else [name for port, io in ports.items() for name in (port.name, io)]
            if name not in known:
                raise StallscopeError(f"--arg {key}: {no_such('parameter', name, dict.fromkeys(known))}")

    def _missing(self, kernel: Kernel) -> Iterator[_Missing]:
        for parameter in kernel.parameters:
            if self._key(kernel, parameter) in self.arguments:
                continue
            if isinstance(parameter, Pointer):
                meaning = f"a buffer of {_type_text(parameter)}"
                yield _Missing(kernel, "--arg", f"{parameter.name}=COUNT", meaning, is_buffer=True)
            elif not parameter.is_local_size:
                value = f"{parameter.name}={placeholder(parameter.type)}"
                yield _Missing(kernel, "--arg", value, _type_text(parameter))
        if kernel.ndrange and not self.global_sizes.keys() & {"", kernel.name}:
            yield _Missing(kernel, "--global-size", f"{kernel.name}=N", "the number of work-items")

    def _add_buffers(self, design: BareDesign, kernels: Sequence[Kernel], texts: Mapping[str, str]) -> dict[str, str]:
        """One for each `--arg` of a pointer, of the type of its first user. Gives their names, by key."""
        users: dict[str, tuple[Kernel, Pointer]] = {}
        for kernel in kernels:
            for parameter in kernel.parameters:
                if isinstance(parameter, Pointer):
                    users.setdefault(self._key(kernel, parameter), (kernel, parameter))
        namesakes = Counter(pointer.name for _, pointer in users.values())
        return {
            key: design.add_buffer(
                key.replace(".", "_") if namesakes[pointer.name] > 1 else pointer.name,
                pointer.type,
                contents_of(pointer.type, key, texts[key], least=1),
                kernel.where,
            )
            for key, (kernel, pointer) in users.items()
        }

    def _start(self, kernel: Kernel, texts: Mapping[str, str], buffers: Mapping[str, str]) -> Start:
        def argument(parameter: Parameter | Pointer) -> object:
            key = self._key(kernel, parameter)
            if isinstance(parameter, Pointer):
                return buffers[key]
            return 0 if parameter.is_local_size else value_of(parameter.type, key, texts[key])

        takes_common_group = kernel.ndrange and not kernel.required_local_size
        items = self.global_sizes.get(kernel.name, self.global_sizes.get("") if kernel.ndrange else None)
        group = self.local_sizes.get(kernel.name, self.local_sizes.get("") if takes_common_group else None)
        try:
            work_sizes(kernel, items, group)
        except StallscopeError as error:
            in_flags = error.message.replace("global_size", "--global-size").replace("local_size", "--local-size")
            raise StallscopeError(in_flags, kernel.where) from None
        return Start(kernel.name, tuple(map(argument, kernel.parameters)), items, group)


def _feed_ports(design: BareDesign, ports: Mapping[Channel, str], texts: Mapping[str, str]) -> None:
    """An --arg may name an input port by its channel, or by the name in its io attribute."""
    for port, io in ports.items():
        if key := next((name for name in (port.name, io) if name in texts), None):
            given = contents_of(port.type, key, texts[key], least=0)
            design.feed(port, np.zeros((given, byte_size(port.type)), np.uint8) if isinstance(given, int) else given)


def _missing_options_error(missing: Sequence[_Missing], *, has_several_kernels: bool) -> StallscopeError:
    """One error for them all, whose first line can be filled in and pasted."""
    users: dict[tuple[str, str], dict[str, list[str]]] = {}
    for each in missing:
        users.setdefault((each.flag, each.value), {}).setdefault(each.meaning, []).append(each.kernel.name)
    lines = [f"arguments are missing: add {' '.join(map(shlex.join, users))}"]
    for (_, value), by_meaning in users.items():
        described = "; ".join(f"{meaning} for {', '.join(names)}" for meaning, names in by_meaning.items())
        lines.append(f"  {value}: {described}")
    if any(each.is_buffer for each in missing):
        lines.append("A COUNT gives that many zeros; give FILE.npy for other data.")
    if has_several_kernels:
        lines.append("--arg KERNEL.NAME=... holds for one kernel, and --launch KERNEL,... starts only some.")
    return StallscopeError("\n".join(lines), missing[0].kernel.where)


def _type_text(parameter: Parameter | Pointer) -> str:
    text = str(parameter.type)
    return text if len(text) <= 60 else f"structs of {byte_size(parameter.type)} bytes"
