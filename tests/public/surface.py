"""Lists all that a user can reach, one item a line. `python -m tests.public.surface` prints the list."""

import argparse
import dataclasses
import inspect
import re
import typing
from pathlib import Path

import stallscope as ss
import stallscope_sim
from stallscope import gateware
from stallscope.builder.runtime import Quirk
from stallscope_sim.cli import entry
from stallscope_sim.engine.result import Thing
from stallscope_sim.host import api, events
from stallscope_sim.simulation import ENGINES

_HOST_OBJECTS = {"host": api.Host, "queue": api.Queue, "event": events.Event, "user_event": events.UserEvent}


def surface():
    return [*_describing(), *_blocks(), *_running(), *_commands(), *_warning_codes()]


def _describing():
    yield from _exports(ss)
    d = ss.Design()

    @d.kernel
    def kernel():
        pass

    made = {
        "design": d,
        "runtime": ss.Runtime(),
        "error": ss.StallscopeError(""),
        "type": ss.i32,
        "constant": ss.i32(0),
        "channel": d.channel("c", ss.i32),
        "buffer": d.buffer("b", ss.i32, 1),
        "kernel": kernel,
    }
    for name, holder in (made | _HOST_OBJECTS).items():
        yield from _members(name, holder)
    yield from (f"quirk {quirk}" for quirk in Quirk)


def _blocks():
    yield from _exports(gateware)
    samples = {"shape": 8, "depth": 2, "bits": 8, "signed": True, "latency": 1, "units": 2}
    for name in gateware.__all__:
        block = getattr(gateware, name)
        made = block(**{key: samples[key] for key in inspect.signature(block).parameters if key in samples})
        made._MustUse__silence = True
        yield from (f"{name}.{port}: {member.flow.name}" for port, member in made.signature.members.items())


def _running():
    yield from _exports(stallscope_sim)
    for name in stallscope_sim.__all__:
        if inspect.isclass(result := getattr(stallscope_sim, name)):
            yield from _attributes(name, result)
    yield from (f"engine {name}" for name in ENGINES)


def _attributes(path, record):
    """By the way that leads to them, since the classes of a result's parts have no public name."""
    hints = typing.get_type_hints(record, localns={"Thing": Thing})
    for name in (name for name in _public(record) if isinstance(getattr(record, name), property)):
        yield f"{path}.{name}"
    for name in (name for name in hints if not name.startswith("_")):
        yield f"{path}.{name}"
        for part in _records_in(hints[name]):
            if part.__name__ not in stallscope_sim.__all__:
                yield from _attributes(f"{path}.{name}", part)


def _records_in(hint):
    return [hint] if dataclasses.is_dataclass(hint) else [r for a in typing.get_args(hint) for r in _records_in(a)]


def _commands():
    for command in entry._COMMANDS:
        parser = entry._parser([command])
        (commands,) = (action for action in parser._actions if isinstance(action, argparse._SubParsersAction))
        for action in commands.choices[command]._actions:
            value = "" if action.nargs == 0 else " VALUE"
            if not isinstance(action, argparse._HelpAction):
                yield from (f"stallscope {command} {flag}".rstrip() + value for flag in action.option_strings or [""])
    yield from (f"stallscope {flag}" for flag in parser._option_string_actions)


def _warning_codes():
    sources = (path for package in (ss, stallscope_sim) for path in Path(package.__file__).parent.rglob("*.py"))
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    return sorted({f"warning {code}" for code in re.findall(r'(?:Notice|\.warn)\(\s*"([a-z-]+)",', text)})


def _exports(module):
    for name in module.__all__:
        found = getattr(module, name)
        # Results are only ever read, and an error or a `Global` is not made by a call.
        is_called = inspect.isfunction(found) or module is gateware or found in (ss.Design, ss.Runtime, ss.Verilog)
        yield f"{module.__name__}.{name}{_parameters(found) if is_called else ''}"


def _members(name, holder):
    for member in _public(holder):
        if member not in dir(Exception):
            found = getattr(holder, member)
            yield f"{name}.{member}{_parameters(found) if inspect.isroutine(found) else ''}"


def _public(holder):
    return [name for name in dir(holder) if not name.startswith("_")]


def _parameters(function):
    """Without annotations, which may be sharpened."""
    listed = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in listed if each.name != "self"]))


if __name__ == "__main__":
    print("\n".join(surface()))
