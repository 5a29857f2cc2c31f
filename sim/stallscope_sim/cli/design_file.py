"""Finds a design file, runs it, and calls its `design()`."""

import inspect
import os
import sys
import types
from collections.abc import Callable, Mapping
from pathlib import Path

from stallscope.builder import Design
from stallscope.design.errors import Source, StallscopeError
from stallscope_sim.engine.wording import no_such
from stallscope_sim.host.user_code import blame

from .options import Setting

_MODULE = "__design__"


def load_design(file: str, settings: Mapping[str, Setting]) -> Design:
    path = _find(file)
    function = getattr(_run_module(path), "design", None)
    if not callable(function):
        raise StallscopeError(
            "this file has no function design(); define one that returns an ss.Design", Source(str(path), 1)
        )
    code = getattr(inspect.unwrap(function), "__code__", None)
    where = Source(code.co_filename, code.co_firstlineno) if code else Source(str(path), 1)
    arguments = _arguments(function, settings, where)
    try:
        design = function(**arguments)
    except (Exception, SystemExit) as error:
        raise blame(error, "design()", where) from error
    if not isinstance(design, Design):
        returned = "nothing" if design is None else f"a value of type {type(design).__name__}"
        raise StallscopeError(f"design() returned {returned}; end it with `return d`, where d is the ss.Design", where)
    return design


def shipped_examples() -> dict[str, Path]:
    """They lie inside the package in a wheel, and at the top of a checkout."""
    package = Path(__file__).parents[1]
    folder = package / "examples" if (package / "examples").is_dir() else package.parents[1] / "examples"
    return {path.stem: path for path in sorted(folder.glob("*.py"))}


def _find(file: str) -> Path:
    if os.path.isfile(file):
        if file.endswith(".cl"):
            raise StallscopeError(f"{file} is OpenCL C, which this version cannot read; give a Python design file")
        return Path(os.path.abspath(file))
    examples = shipped_examples()
    if file in examples:
        return examples[file]
    if os.path.isdir(file):
        raise StallscopeError(f"{file} is a folder; give the design file in it")
    if os.sep in file or file.endswith((".py", ".cl")):
        hint = f", or leave just {Path(file).stem} for that example" if Path(file).stem in examples else ""
        raise StallscopeError(f"there is no file {file}; check the path{hint}")
    raise StallscopeError(no_such("file or example", file, examples))


def _run_module(path: Path) -> types.ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise StallscopeError(f"cannot read {path}: {error.strerror}") from error
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        # Last, so that a neighbour named like a library does not replace it in the imports that are still to come.
        sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise blame(error, "the design file", Source(str(path), 1)) from error
    return module


def _arguments(function: Callable[..., object], settings: Mapping[str, Setting], where: Source) -> dict[str, Setting]:
    parameters = inspect.signature(function).parameters.values()
    named = {each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    arguments = dict(settings)
    for name, value in settings.items():
        if name not in named and not takes_any:
            raise StallscopeError(f"-D {name}: {no_such('parameter', name, named)}", where)
        if name in named and type(named[name].default) is int and isinstance(value, float) and value.is_integer():
            arguments[name] = int(value)  # So that a count can be written 1e6.
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in settings:
            raise StallscopeError(f"parameter {name!r} of design() has no default; set it with -D {name}=VALUE", where)
    return arguments
