# amaranth: UnusedElaboratable=no
"""What all blocks share: a docstring that states their timing, and exactly the combinational paths that it names.

Capacity, latency and rate are checked in each block's own tests.
"""

import functools
import importlib
import inspect
import pkgutil
import re
from fractions import Fraction

import pytest
from amaranth import Signal, Value
from amaranth.lib import wiring

import stallscope as ss
from stallscope import gateware
from stallscope.design.expressions import Expressions
from stallscope.design.types import U32
from stallscope.design.values import Definition, Op
from stallscope.gateware import arithmetic
from stallscope.gateware.arbiter import RoundRobin
from stallscope.gateware.arithmetic.unit import Unit
from stallscope.gateware.atomic import AtomicUpdate
from stallscope.gateware.axi_lite import AxiLiteSlave
from stallscope.gateware.axi_memory.bank import AxiBank
from stallscope.gateware.axi_memory.bursts import Bursts
from stallscope.gateware.axi_memory.master import AxiMaster, Sizes
from stallscope.gateware.bank import Bank
from stallscope.gateware.bank_ram import ArrayRam, BankRam, NarrowBankRam, ResultRam
from stallscope.gateware.block import BlockUnit
from stallscope.gateware.board.board_map import BoardMap
from stallscope.gateware.board.bridge import Bridge
from stallscope.gateware.board.port_ends import Player, Recorder
from stallscope.gateware.board.top import BoardTop
from stallscope.gateware.board.uart import Receiver, Transmitter
from stallscope.gateware.coalescer import LoadCoalescer, StoreCoalescer
from stallscope.gateware.compute_unit import ComputeUnit
from stallscope.gateware.core import Core
from stallscope.gateware.counters import SITE_PROBE, ChannelCounters, SiteCounters, UnitCounters
from stallscope.gateware.delay import PulseDelay
from stallscope.gateware.inlet import Inlet
from stallscope.gateware.internal_channel import InternalFifo
from stallscope.gateware.pins import Pins
from stallscope.gateware.queue import Queue
from stallscope.gateware.register_file import RegisterFile
from stallscope.gateware.register_map import Access, Register, Window
from stallscope.gateware.run_control import RunControl
from stallscope.gateware.top import Top
from stallscope.gateware.traffic import Pattern, Source
from stallscope.schedule.banks import BankPort, BankRules
from stallscope.toolchain.printer.amaranth_internals import driver, ir
from tests.support.observing import schedule_of


@functools.cache
def relay():
    """Everything between its ports has depth 0 and no latency, and so passes its wires straight through."""
    d = ss.Design()
    rx, between, tx = d.link("rx", ss.u8), d.channel("between", ss.u8), d.link("tx", ss.u8)

    @d.kernel(autorun=True)
    def first():
        between.write(rx.read() + 1)

    @d.kernel(autorun=True)
    def second():
        _ = tx.try_write(between.read())

    return schedule_of(d)


def increase():
    values = Expressions()
    parameters = values.defined(U32), values.defined(U32)
    return Definition("add", parameters, values.binary(Op.ADD, *parameters))


def combinational_paths(block):
    """For each output that has any, the inputs that reach it through no register. Both are dotted names."""
    ports, is_input = {}, {}
    for path, member, value in block.signature.flatten(block):
        if isinstance(wire := Value.cast(value), Signal):
            name = ".".join(map(str, path))
            is_input[name] = member.flow is wiring.In
            ports[name] = wire, ir.PortDirection["Input" if is_input[name] else "Output"]
    netlist = ir.build_netlist(ir.Fragment.get(block, None), ports=ports)
    inputs = {net: name for name, (wire, _) in ports.items() if is_input[name] for net in netlist.signals[wire]}

    @functools.cache
    def sources(net):
        if net in inputs:
            return {inputs[net]}
        cell, bit = driver(net)
        return {name for edge, _ in netlist.cells[cell].comb_edges_to(bit) for name in sources(edge)}

    outputs = {name: netlist.signals[wire] for name, (wire, _) in ports.items() if not is_input[name]}
    paths = {name: sorted({source for net in nets for source in sources(net)}) for name, nets in outputs.items()}
    return {name: " ".join(found) for name, found in paths.items() if found}


BACKWARD = {"i.ready": "o.ready"}
THROUGH = BACKWARD | {"o.valid": "i.valid", "o.payload": "i.payload"}
ROWS = {"row_bits": 2, "row_bytes": 64}
WINDOW, HOST = Window(0, 128), "bus.address bus.read bus.write"

# Each block, with the inputs that reach each of its outputs.
BLOCKS = {
    **{f"channel-{depth}": (lambda depth=depth: gateware.Channel(4, depth), THROUGH) for depth in (0, 1, 3, 64)},
    **{
        f"queue-{storage}": (lambda storage=storage: Queue(4, 3, storage=storage), BACKWARD)
        for storage in ("registers", "lut_ram", "block_ram")
    },
    **{
        f"internal-fifo-{reorders}": (lambda own=reorders: InternalFifo(4, 3, ticket_bits=2, reorders=own), {})
        for reorders in (False, True)
    },
    "registered-queue": (lambda: Queue(4, 3, registered=True), {}),
    "link": (lambda: gateware.Link(4, rate=Fraction(2, 3)), THROUGH),
    "link-with-latency": (lambda: gateware.Link(4, rate=Fraction(2, 3), latency=1), BACKWARD),
    **{
        f"inlet-{holds}": (
            lambda holds=holds: Inlet(4, holds=holds),
            {"o.valid": "enable i.valid", "o.payload": "i.payload"},
        )
        for holds in (0, 3)
    },
    "source": (
        lambda: Source(4, rate=Fraction(2, 3)),
        {"o.payload": "i.payload", "o.valid": "arrival cycle enable i.valid"}
        | dict.fromkeys(["i.ready", "busy"], "arrival cycle enable i.valid o.ready"),
    ),
    "pattern": (lambda: Pattern(bytes([1, 0, 0])), {}),
    "short-delay": (lambda: PulseDelay(1), {}),
    "long-delay": (lambda: PulseDelay(200), {}),
    "round-robin": (lambda: RoundRobin(3), {"grants": "requests"}),
    "dispatcher": (lambda: gateware.Dispatcher(2), dict.fromkeys(["o.0.valid", "o.1.valid"], "o.0.ready o.1.ready")),
    "bank": (
        lambda: Bank(BankRules(tuple(BankPort(price=1, switched=1, far=1, stream=n) for n in (0, 1))), **ROWS),
        dict.fromkeys(
            ["ports.0.request.ready", "ports.1.request.ready", "memory.0.request.valid"],
            "memory.0.request.ready ports.0.request.valid ports.1.request.valid",
        )
        | {"busy": "ports.0.request.valid ports.1.request.valid"}
        | {f"ports.{n}.response.{wire}": f"memory.0.response.{wire}" for n in (0, 1) for wire in ("valid", "payload")}
        | {
            "memory.0.request.payload": "memory.0.request.ready ports.0.request.payload ports.0.request.valid "
            "ports.1.request.payload ports.1.request.valid"
        },
    ),
    "bursts": (
        lambda: Bursts([2, 2], word_bits=4, slots=2, longest=2, writes=True),
        dict.fromkeys(["opens", "slot"], "i.payload"),
    ),
    "axi-master": (lambda: AxiMaster([2], [2], word_bits=4, sizes=Sizes(1, 2, 2, 2, 2)), {"i.ready": "i.payload"}),
    "axi-bank": (
        lambda: AxiBank([BankPort(price=1, switched=1, far=1, stream=0, writes=True)], **ROWS),
        {"ports.0.request.ready": "enable ports.0.request.valid"}
        | dict.fromkeys(["busy", "ports.0.unsettled"], "ports.0.request.valid"),
    ),
    "bank-ram": (lambda: BankRam(WINDOW, 64, more_write=[False, True]), {"hold": HOST}),
    "result-ram": (lambda: ResultRam(WINDOW, 64), {"hold": HOST}),
    "array-ram": (lambda: ArrayRam(WINDOW, 4, []), {"hold": HOST}),
    "narrow-bank-ram": (
        lambda: NarrowBankRam(WINDOW, 64),
        {"hold": f"{HOST} enable ports.0.request.payload ports.0.request.valid"},
    ),
    **{
        f"load-coalescer-{words}-{credits}": (
            lambda words=words, credits=credits: LoadCoalescer(8, stride=16, **ROWS, words=words, credits=credits),
            {
                "i.ready": "afresh i.payload port.request.ready",
                "port.request.valid": "afresh i.payload i.valid",
                "port.request.payload": "i.payload",
                "o.payload": "port.response.payload port.response.valid",
            }
            | ({"o.valid": "port.response.valid"} if credits else {}),
        )
        for words, credits in ((1, 0), (4, 0), (1, 3))
    },
    "store-coalescer": (
        lambda: StoreCoalescer(8, stride=16, linger=32, **ROWS),
        {"port.request.valid": "flush i.payload i.valid"}
        | dict.fromkeys(["i.ready", "flushed"], "flush i.payload i.valid port.request.ready"),
    ),
    "atomic-update": (
        lambda: AtomicUpdate(increase(), stride=16, **ROWS),
        {
            "port.request.valid": "i.valid",
            "port.request.payload": "i.payload port.response.payload port.response.valid",
            "o.payload": "port.response.payload port.response.valid",
        }
        | dict.fromkeys(["i.ready", "flushed"], "port.request.ready"),
    ),
    "site-counters": (SiteCounters, {}),
    "channel-counters": (lambda: ChannelCounters(3), {"fill": "level", "max_fill": "level"}),
    "unit-counters": (UnitCounters, {"running": "unit_running"}),
    "compute-unit": (
        lambda: ComputeUnit(relay(), 0),
        {"active": "i0.valid o0.ready"}
        | {f"site{n}.{state}": wire for n, wire in enumerate(["i0.valid", "o0.ready"]) for state in SITE_PROBE.members},
    ),
    "core": (lambda: Core(relay()), {"active": "port0.valid port2.ready"}),
    "register-file": (lambda: RegisterFile([Register("setting", 0, 64, Access.READ_WRITE)]), {}),
    "run-control": (RunControl, {"running": "control"}),
    "axi-lite-slave": (AxiLiteSlave, {}),
    "top": (lambda: Top(relay()), {}),
    "pins": (lambda: Pins(relay(), counters=False), {}),
    "receiver": (lambda: Receiver(4), {}),
    "transmitter": (lambda: Transmitter(4), {}),
    "bridge": (lambda: Bridge(4), {}),
    "player": (lambda: Player(8, []), {}),
    "recorder": (lambda: Recorder(*BoardMap(relay()).recordings.values(), 32), {}),
    "board-top": (lambda: BoardTop(relay(), [], clocks_per_bit=4), {}),
}


def components():
    for module in pkgutil.walk_packages(gateware.__path__, f"{gateware.__name__}."):
        for name, member in vars(importlib.import_module(module.name)).items():
            is_block = isinstance(member, type) and issubclass(member, wiring.Component)
            if is_block and member.__module__ == module.name and not name.startswith("_"):
                yield member


def test_every_docstring_states_capacity_latency_rate_and_paths():
    for block in components():
        for topic in ("capacity", "latency", "rate", "combinational path"):
            assert re.search(rf"\b{topic}[^:.]*:", block.__doc__, re.IGNORECASE), f"{block.__name__}: {topic}"


def test_every_block_has_its_paths_checked():
    """Those of the arithmetic units are checked in arithmetic/test_unit.py. A `BlockUnit` has the user's."""
    checked = {type(build()) for build, _ in BLOCKS.values()}
    assert set(components()) - checked == {BlockUnit, Unit, *(getattr(arithmetic, name) for name in arithmetic.__all__)}


@pytest.mark.parametrize("name", BLOCKS)
def test_combinational_paths(name):
    build, paths = BLOCKS[name]
    assert combinational_paths(build()) == paths


def test_a_public_block_shows_nothing_but_its_ports():
    samples = {"shape": 8, "depth": 2, "bits": 8, "signed": True, "latency": 1, "units": 2, "schedule": relay()}
    for kind in (Top, *(getattr(gateware, name) for name in gateware.__all__)):
        block = kind(**{name: samples[name] for name in inspect.signature(kind).parameters if name in samples})
        shown = {name for name in dir(block) if not name.startswith("_")}
        assert shown == {*block.signature.members, "elaborate", "metadata", "signature"}, kind
