"""Calls a user's `design()` with the settings of `-D`, and reports any error at the user's own line."""

import abc
import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from stallscope.builder import Design
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.spelling import no_such

from .host.user_code import blame


class ImpliedDesign(abc.ABC):
    """Stands in for `design()` where a file has none, as a bare `.cl` file. It gives its errors their lines itself."""

    path: Path

    @abc.abstractmethod
    def __call__(self, /, **settings: object) -> Design: ...


def call_design(function: Callable[..., object], settings: Mapping[str, object]) -> Design:
    if isinstance(function, ImpliedDesign):
        return function(**settings)
    check_parameters(function, settings)
    where, named = position_of(function), _named_parameters(function)
    arguments = dict(settings)
    for name, value in settings.items():
        default = named[name].default if name in named else None
        if type(default) is int and isinstance(value, float) and value.is_integer():
            arguments[name] = int(value)  # So that a count can be written 1e6.
        if type(default) is bool and isinstance(value, str) and _means_false(value):
            raise StallscopeError(f"-D {name}: {value!r} is a string, and so counts as true; write {name}=false", where)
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


def position_of(function: Callable[..., object]) -> Source:
    if isinstance(function, ImpliedDesign):
        return Source(str(function.path), 1)
    inner = inspect.unwrap(getattr(function, "func", function))
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    return Source(code.co_filename, code.co_firstlineno) if code else Source("<design>", 1)


def _named_parameters(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}


def _means_false(text: str) -> bool:
    """Any other string passes, since a switch may have a third setting, such as "auto"."""
    return text.lower() in ("no", "n", "off", "f")
