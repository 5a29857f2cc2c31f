"""Numbers by which `stallscope board` knows that a bitstream was built from the design that it was given."""

import dataclasses
import enum
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath

import numpy as np

from stallscope.design.errors import Notice, Source
from stallscope.design.network import Network
from stallscope.design.resources import Buffer
from stallscope.design.values import Value
from stallscope.gateware.register_map import WORD_BYTES, Register
from stallscope.schedule.plan import Schedule

_LEFT_OUT: dict[type, str] = {Buffer: "data", Network: "starts", Value: "serial"}


def design_fingerprint(schedule: Schedule, registers: Iterable[Register]) -> int:
    """A hash of the design, leaving out source locations and what `data_fingerprint` covers.

    It includes the timing and the addresses, since another release may schedule the same design differently.
    """
    timing = [
        [(plan.depth, plan.rate, plan.latency) for plan in schedule.channels],
        [(pipeline.ii, pipeline.latency) for unit in schedule.units for pipeline in unit.pipelines],
        [(register.name, register.address) for register in registers],
    ]
    return _digest(_walk([schedule.network, timing]))


def data_fingerprint(schedule: Schedule) -> int:
    """A hash of what a host can change on a board: the buffers' data, and the launches' arguments."""
    return _digest(_walk([schedule.network.starts, *(buffer.data for buffer in schedule.network.buffers)]))


def _walk(root: object) -> Iterator[bytes]:
    """Serializes an object graph, without recursion because chains of operations are long.

    An object that compares by identity is written once, and afterwards referred to by its number.
    """
    waiting, numbers = [root], dict[int, int]()
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, Source | Notice | PurePath):
            continue
        if isinstance(thing, np.ndarray):
            yield thing.tobytes()
        elif isinstance(thing, tuple | list | Mapping):
            yield f"[{len(thing)}".encode()
            waiting += thing.items() if isinstance(thing, Mapping) else thing
        elif isinstance(thing, set | frozenset):
            yield from sorted(b"".join(_walk(member)) for member in thing)
        elif id(thing) in numbers:
            yield f"#{numbers[id(thing)]}".encode()
        elif dataclasses.is_dataclass(thing):
            if type(thing).__eq__ is object.__eq__:
                numbers[id(thing)] = len(numbers)
            yield type(thing).__name__.encode()
            names = [field.name for field in dataclasses.fields(thing)]
            waiting += [getattr(thing, name) for name in names if name != _LEFT_OUT.get(type(thing))]
        elif isinstance(thing, enum.Enum):
            yield thing.name.encode()
        else:
            # Any other object's text would hold its address.
            yield (type(thing).__name__ if type(thing).__repr__ is object.__repr__ else str(thing)).encode()


def _digest(pieces: Iterable[bytes]) -> int:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(len(piece).to_bytes(8, "little") + piece)
    return int.from_bytes(digest.digest()[:WORD_BYTES], "little")
