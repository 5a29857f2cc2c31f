"""Calls a user's `design()` with the settings of `-D`, and reports any error at the user's own line."""

import abc
import dataclasses
import inspect
import typing
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from stallscope.builder import Design
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.spelling import no_such
from stallscope_sim.host.user_code import blame

from .settings import Written, guessed, read_setting


class ImpliedDesign(abc.ABC):
    """Stands in for `design()` where a file has none, as a bare `.cl` file. It gives its errors their lines itself."""

    path: Path

    @abc.abstractmethod
    def __call__(self, /, **settings: object) -> Design: ...

    def function(self) -> "ImpliedDesign":
        """Where a design file would be run for its `design`."""
        return self

    def varied(self, clock_mhz: float | None, arguments: Mapping[str, str]) -> "ImpliedDesign":
        """With these in place of `--clock` and of some `--arg`s. It is a dataclass with fields of those names."""
        own: Any = self
        varied: ImpliedDesign = dataclasses.replace(
            own, clock_mhz=clock_mhz or own.clock_mhz, arguments={**own.arguments, **arguments}
        )
        return varied


def call_design(function: Callable[..., object], settings: Mapping[str, object]) -> Design:
    if isinstance(function, ImpliedDesign):
        return function(**settings)
    check_parameters(function, settings)
    where = position_of(function)
    arguments = {name: _argument(function, name, value) for name, value in settings.items()}
    try:
        design = function(**arguments)
    except (Exception, SystemExit) as error:
        raise blame(error, "design()", where) from error
    if not isinstance(design, Design):
        returned = "nothing" if design is None else f"a value of type {type(design).__name__}"
        raise StallscopeError(f"design() returned {returned}; end it with `return d`, where d is the ss.Design", where)
    return design


def check_parameters(function: Callable[..., object], given: Collection[str]) -> None:
    where, named = position_of(function), _named_parameters(function)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())
    for name in given:
        if name not in named and not takes_any:
            raise StallscopeError(f"-D {name}: {no_such('parameter', name, named)}", where)
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in given:
            raise StallscopeError(f"parameter {name!r} of design() has no default; set it with -D {name}=VALUE", where)


def reported(function: Callable[..., object], name: str, given: object) -> object:
    """A setting as a sweep's table and JSON hold it. Raises `StallscopeError` if its parameter cannot take it."""
    if not isinstance(given, Written):
        return given
    value = _argument(function, name, given)
    if type(value) is float:
        return guessed(str(given))  # So that 308 stays 308, and inf a string.
    return value if value is None or type(value) in (bool, int, str) else str(given)


def _argument(function: Callable[..., object], name: str, given: object) -> object:
    parameter = _named_parameters(function).get(name)
    if not isinstance(given, Written):
        is_count = parameter is not None and type(parameter.default) is int
        return int(given) if is_count and isinstance(given, float) and given.is_integer() else given
    try:
        return read_setting(str(given), parameter and _evaluated(parameter, function))
    except ValueError as error:
        raise StallscopeError(f"-D {name} cannot be {str(given)!r}; {error}", position_of(function)) from None


def _evaluated(parameter: inspect.Parameter, function: Callable[..., object]) -> inspect.Parameter:
    """With an annotation that is no string. One whose names exist only for a type checker is left out."""
    holder = SimpleNamespace(__annotations__={parameter.name: parameter.annotation})
    with suppress(Exception):
        hints = typing.get_type_hints(holder, getattr(_innermost(function), "__globals__", {}))
        return parameter.replace(annotation=hints[parameter.name])
    return parameter.replace(annotation=parameter.empty)


def position_of(function: Callable[..., object]) -> Source:
    if isinstance(function, ImpliedDesign):
        return Source(str(function.path), 1)
    inner = _innermost(function)
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    return Source(code.co_filename, code.co_firstlineno) if code else Source("<design>", 1)


def _named_parameters(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}


def _innermost(function: Callable[..., object]) -> object:
    return inspect.unwrap(getattr(function, "func", function))
