"""Makes a design of a bare OpenCL C file and the options that come with it."""

import argparse
import itertools
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from stallscope.builder import Design
from stallscope.builder.bare import BareDesign
from stallscope.design.errors import StallscopeError
from stallscope.design.network import Kernel, Parameter, Start
from stallscope.design.resources import Banks, Channel, Pointer
from stallscope.design.spelling import no_such
from stallscope.design.types import byte_size
from stallscope_sim.design_function import ImpliedDesign
from stallscope_sim.host.work_sizes import work_sizes

from .argument_values import Argument, arguments_of, placeholder
from .kernel_options import Size
from .port_options import PortOption, describe_ports, port_options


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
    banks: Mapping[str, int]
    """By the same names."""
    port_options: Sequence[PortOption]
    no_interleaving: bool
    global_sizes: Mapping[str, Size]
    """By kernel, or by the empty name for all."""
    local_sizes: Mapping[str, Size]
    launched: Sequence[str]
    launches: bool
    """Whether the command starts kernels. If not, only the arguments that are buffers are needed."""
    builds: bool
    """Whether the command builds a model or hardware. If not, it needs no buffers either."""

    @classmethod
    def from_options(cls, path: Path, options: argparse.Namespace, *, launches: bool) -> "KernelFile":
        return cls(
            path,
            options.include,
            dict(options.functions),
            options.clock_mhz,
            options.board,
            dict(options.kernel_arguments),
            dict(options.banks),
            port_options(options),
            options.no_interleaving,
            dict(options.global_sizes),
            dict(options.local_sizes),
            options.launched,
            launches,
            getattr(options, "builds", True),
        )

    def __call__(self, /, **settings: object) -> Design:
        design = BareDesign(self.path, self.clock_mhz, self.board)
        declared, ports = design.read(settings, self.include, self.functions), design.io.inputs()
        self._check_names(declared, {name for port, io in ports.items() for name in _names_of(port, io)})
        kernels = [each for each in declared if not each.autorun and each.name in (self.launched or [each.name])]
        missing = [each for kernel in kernels for each in self._missing(kernel)]
        if needed := [each for each in missing if self.launches or (self.builds and each.is_buffer)]:
            raise _missing_options_error(needed, has_several_kernels=len(kernels) > 1)
        incomplete = {each.kernel for each in missing}

        given = arguments_of(self.arguments, settings)
        buffers = self._add_buffers(design, kernels, given)
        _feed_ports(design, ports, given)
        self._describe_ports(design)
        design.start(self._start(kernel, given, buffers) for kernel in kernels if kernel not in incomplete)
        return design

    def without_launches(self, settings: Mapping[str, object]) -> BareDesign:
        """For a host program, which makes the buffers and the launches. Only ports take an --arg."""
        design = BareDesign(self.path, self.clock_mhz, self.board)
        design.read(settings, self.include, self.functions)
        ports = design.io.inputs()
        known = dict.fromkeys(name for port, io in ports.items() for name in _names_of(port, io))
        if unknown := [name for name in self.arguments if name not in known]:
            raise StallscopeError(f"--arg beside a host program feeds a port, but {no_such('port', unknown[0], known)}")
        _feed_ports(design, ports, arguments_of(self.arguments, settings))
        self._describe_ports(design)
        return design

    def _describe_ports(self, design: BareDesign) -> None:
        names = {port: _names_of(port, io) for port, io in design.io.ports().items()}
        describe_ports(design.io, names, design.io.inputs(), self.port_options)

    def _key(self, kernel: Kernel, parameter: Parameter | Pointer) -> str:
        """The name of the `--arg` for a parameter: the kernel's own if it was given, else the common one."""
        own = f"{kernel.name}.{parameter.name}"
        return own if own in self.arguments else parameter.name

    def _check_names(self, kernels: Sequence[Kernel], ports: Set[str]) -> None:
        by_name = {kernel.name: kernel for kernel in kernels}
        sizes = {"--global-size": self.global_sizes, "--local-size": self.local_sizes}
        owners = [key.rpartition(".")[0] for key in self.arguments if "." in key and key not in ports]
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
        for key in (key for key in self.arguments if key not in ports):
            owner, _, name = key.rpartition(".")
            meant = [kernel for kernel in kernels if owner in ("", kernel.name)]
            known = [each.name for kernel in meant for each in kernel.declared_parameters]
            known += [] if owner else sorted(ports)
            if name not in known:
                raise StallscopeError(f"--arg {key}: {no_such('parameter', name, dict.fromkeys(known))}")

    def _missing(self, kernel: Kernel) -> Iterator[_Missing]:
        for parameter in kernel.declared_parameters:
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

    def _add_buffers(
        self, design: BareDesign, kernels: Sequence[Kernel], given: Mapping[str, Argument]
    ) -> dict[str, str]:
        """One for each `--arg` of a pointer, of the type of its first user. Gives their names, by key."""
        users: dict[str, tuple[Kernel, Pointer]] = {}
        for kernel in kernels:
            for parameter in kernel.parameters:
                if isinstance(parameter, Pointer) and (key := self._key(kernel, parameter)) in given:
                    users.setdefault(key, (kernel, parameter))
        namesakes = Counter(pointer.name for _, pointer in users.values())
        banks = self._banks_of(design.banks, users) if self.builds else {}
        return {
            key: design.add_buffer(
                key.replace(".", "_") if namesakes[pointer.name] > 1 else pointer.name,
                pointer.type,
                given[key].contents(pointer.type, least=1),
                banks.get(key),
                kernel.where,
            )
            for key, (kernel, pointer) in users.items()
        }

    def _banks_of(self, banks: Banks, users: Mapping[str, tuple[Kernel, Pointer]]) -> dict[str, int | str | None]:
        """For each buffer: the one that --bank gives, or else its pointer's `buffer_location`."""
        for name, number in self.banks.items():
            if name not in (known := dict.fromkeys([*users, *(pointer.name for _, pointer in users.values())])):
                raise StallscopeError(f"--bank {name}: {no_such('buffer', name, known)}")
            if number >= banks.count:
                raise StallscopeError(f"--bank {name}={number}: the banks are numbered 0 to {banks.count - 1}")
        chosen, in_turn = dict[str, int | str | None](), itertools.cycle(range(banks.count))
        for key, (_, pointer) in users.items():
            chosen[key] = self.banks.get(key, self.banks.get(pointer.name, pointer.location))
            if self.no_interleaving and chosen[key] in (None, banks.name):
                chosen[key] = next(in_turn)
        return chosen

    def _start(self, kernel: Kernel, given: Mapping[str, Argument], buffers: Mapping[str, str]) -> Start:
        def argument(parameter: Parameter | Pointer) -> object:
            key = self._key(kernel, parameter)
            if isinstance(parameter, Pointer):
                return buffers[key]
            return given[key].value(parameter) if key in given else None

        takes_common_group = kernel.ndrange and not kernel.required_local_size
        items = self.global_sizes.get(kernel.name, self.global_sizes.get("") if kernel.ndrange else None)
        group = self.local_sizes.get(kernel.name, self.local_sizes.get("") if takes_common_group else None)
        try:
            work_sizes(kernel, items, group)
        except StallscopeError as error:
            in_flags = error.message.replace("global_size", "--global-size").replace("local_size", "--local-size")
            raise StallscopeError(in_flags, kernel.where) from None
        return Start(kernel.name, tuple(map(argument, kernel.declared_parameters)), items, group)


def _names_of(port: Channel, io: str) -> tuple[str, str, str]:
    """What an option may call a port, the most particular name first."""
    return port.name, io, port.array or io


def _feed_ports(design: BareDesign, ports: Mapping[Channel, str], given: Mapping[str, Argument]) -> None:
    fed: dict[str, Channel] = {}
    for port, io in ports.items():
        if not (argument := next((given[name] for name in _names_of(port, io) if name in given), None)):
            continue
        if argument.file and port.array and (first := fed.setdefault(argument.name, port)) is not port:
            raise StallscopeError(
                f"{argument} is one file for several channels of an array: give each its own, "
                f"as in --arg {shlex.quote(f'{first.name}={argument.file}')}"
            )
        design.io.feed(port, argument.port_data(port.type))


def _missing_options_error(missing: Sequence[_Missing], *, has_several_kernels: bool) -> StallscopeError:
    """One error for them all, whose first line can be filled in and pasted."""
    users: dict[tuple[str, str], dict[str, list[str]]] = {}
    forms = Counter(value.partition("=")[0] for value in {each.value for each in missing if each.flag == "--arg"})
    for each in missing:
        # One option cannot serve as a number for one kernel and as a buffer for another.
        owner = f"{each.kernel.name}." if each.flag == "--arg" and forms[each.value.partition("=")[0]] > 1 else ""
        users.setdefault((each.flag, owner + each.value), {}).setdefault(each.meaning, []).append(each.kernel.name)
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
