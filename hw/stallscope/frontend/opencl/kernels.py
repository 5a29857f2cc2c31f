"""Compiles one kernel of a module, with its attributes and parameters, to the bodies of its compute units."""

import itertools
import math
from collections.abc import Iterator

from stallscope.design import limits, totals
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.launches import WorkItems
from stallscope.design.network import GLOBAL_OFFSET, WORK_DIM, Kernel, Parameter
from stallscope.design.types import I32, U32
from stallscope.frontend.c.bodies import BodyCompiler
from stallscope.frontend.c.llvm.mangling import plain_name
from stallscope.frontend.c.llvm.model import LOCAL, Function, OtherType, PointerType
from stallscope.frontend.c.lowering.context import FileContext
from stallscope.frontend.c.memory.attributes import with_attributes
from stallscope.frontend.c.memory.rewriting import Statements
from stallscope.frontend.c.memory.storage import Space, Storage
from stallscope.frontend.c.parameters import BoundParameter, bound_parameter, declared_parameters

from .builtins.work_items import RangePosition
from .environment import OpenclEnvironment
from .language import OPENCL

_LOCAL_BYTES = 16 * 1024
"""What the vendor's compiler gives a `__local` pointer that has no `local_mem_size`."""


def compile_kernel(file: FileContext, function: Function, fallback: Source) -> Kernel:
    return _Compilation(file, function, file.module.debug.where(function.debug) or fallback).kernel()


class _Compilation:
    def __init__(self, file: FileContext, function: Function, where: Source) -> None:
        self._file, self._module, self._function, self._where = file, file.module, function, where
        self._name = limits.checked_name(function.name, "a kernel", where)
        self._is_autorun = self._module.annotation(self._name, "autorun") is not None
        is_marked = self._module.annotation(self._name, "task") is not None
        most_dimensions = int((self._module.annotation(self._name, "max_global_work_dim") or (3,))[0])
        self._most_dimensions = 0 if self._is_autorun or is_marked else most_dimensions
        self._is_task = not self._most_dimensions
        """Its attributes rule out a launch over a range."""
        self._compiler = BodyCompiler(file, function, list(self._parameters()), where, is_autorun=self._is_autorun)
        self._required = self._sizes("reqd_work_group_size", I32.most)
        most = self._required or self._sizes("max_work_group_size", I32.most)
        self._most_items = math.prod(most) if most else None

    def _parameters(self) -> Iterator[BoundParameter]:
        debug, noted = self._module.debug, self._module.annotations.get(self._name, ())
        local_bytes = {given[0]: given[-1] for attribute, given in noted if attribute == "local_mem_size"}
        locations = {given[0]: given[-1] for attribute, given in noted if attribute == "buffer_location"}
        for position, declared in enumerate(declared_parameters(debug, self._function, self._where)):
            argument, name, node, at = declared
            if isinstance(argument.type, OtherType) or debug.pointee_name(node).startswith("opencl_"):
                raise StallscopeError(
                    f"'{name}' is an image, a sampler or a pipe: use a buffer or a channel instead", at
                )
            if argument.type == PointerType(LOCAL):
                size = local_bytes.get(position, _LOCAL_BYTES)
                size = limits.checked_count(size, f"the local_mem_size of '{name}'", 1, limits.ARRAY_BYTES, at)
                storage = Storage(name, Space.LOCAL, debug.pointee(node), size, at, size_argument=name)
                storage = with_attributes(
                    storage, [(each, given[1:]) for each, given in noted if given[:1] == (position,)]
                )
                yield BoundParameter(argument, Parameter(name, U32, local_bytes=size), storage)
            elif isinstance(location := locations.get(position), int):
                raise StallscopeError(f"the buffer_location of '{name}' needs a name in quotes, such as \"DDR\"", at)
            else:
                yield bound_parameter(debug, declared, location)
        if not self._is_task and _calls(self._function, "get_work_dim"):
            yield BoundParameter(None, WORK_DIM)
        if not self._is_task and self._file.compiler.global_offsets:
            yield BoundParameter(None, GLOBAL_OFFSET)

    def _sizes(self, attribute: str, most: int) -> tuple[int, int, int] | None:
        given = self._module.annotation(self._name, attribute)
        if given is None:
            return None
        x, y, z, *_ = (
            limits.checked_count(n, f"a number in {attribute}", 1, most, self._where) for n in (*given, 1, 1)
        )
        return x, y, z

    def kernel(self) -> Kernel:
        if self._is_autorun and self._compiler.parameters:
            raise StallscopeError(
                f"autorun kernel '{self._name}' has parameters, but no launch gives them: use a channel instead",
                self._where,
            )
        shape = self._sizes("num_compute_units", limits.UNITS) or (1, 1, 1)
        count = limits.checked_count(math.prod(shape), "the number of compute units", 1, limits.UNITS, self._where)
        bodies, total = [], totals.Totals()
        for compute_id in itertools.product(*map(range, shape)):
            environment, body = self._compiled(compute_id)
            bodies.append(body)
            total = total.plus(totals.of_units(bodies[-1]), self._where)
            if not environment.asked_compute_id:
                break
        extents = self._sizes("max_work_group_size", I32.most)
        return Kernel(
            name=self._name,
            where=self._where,
            parameters=tuple(bound.parameter for bound in self._compiler.parameters),
            units=tuple(bodies) * (count // len(bodies)),
            autorun=self._is_autorun,
            ndrange=environment.has_work_items,
            required_local_size=self._required,
            most_local_size=environment.most_local_size,
            most_local_extents=extents if extents and extents[1:] != (1, 1) else None,
            most_dimensions=self._most_dimensions,
            sees_groups=environment.position.sees_groups,
            language=OPENCL,
            compiler=self._file.compiler,
            pipe_positions=tuple(map(int, self._module.annotation(self._name, "pipe_positions") or ())),
            unit_shape=shape if shape[2] > 1 else shape[:2] if shape[1] > 1 else (),
        )

    def _compiled(self, compute_id: tuple[int, ...]) -> tuple[OpenclEnvironment, Statements]:
        def environment(values: Expressions) -> OpenclEnvironment:
            items = None if self._is_task else WorkItems(values, self._where, self._required)
            has_groups = not self._is_task and self._required not in (None, (1, 1, 1))
            position = RangePosition(values, items, has_groups, self._file.compiler.global_offsets)
            lanes = (self._sizes("num_simd_work_items", I32.most) or (1,))[0]
            return OpenclEnvironment(position, self._most_items, compute_id if self._is_autorun else None, lanes)

        try:
            return self._compiler.compile(environment)
        except StallscopeError as error:
            context = f" (in compute unit {compute_id})" if any(compute_id) else ""
            raise StallscopeError(error.message + context, error.where) from None


def _calls(function: Function, name: str) -> bool:
    symbols = {each.detail for each in function.instructions() if each.opcode == "call"}
    return any(symbol != name == plain_name(symbol) for symbol in symbols)
