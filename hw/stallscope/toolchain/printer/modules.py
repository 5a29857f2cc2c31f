"""The modules of a netlist: their ports, their wires, their cells and the instances of one in another."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from amaranth import Const

from stallscope.design.blocks import SizedNumber, verilog_literal

from .amaranth_internals import Nets, driver, nir, outputs
from .choices import Choices
from .memories import Memories, clocked, in_simulation
from .names import Scope, escaped
from .operators import Operators
from .wires import Wires, attribute_text, bit_range, literal


def print_modules(netlist: Any, port_order: Sequence[str]) -> list[str]:
    """Each module's text, the top level first. Its clock and reset come before the ports in `port_order`.

    Equal modules are printed once, under the name of the first.
    """
    if netlist.io_ports:
        raise NotImplementedError("an IOPort cannot be printed; use a member of the component's signature")
    reads = (cell for cell in netlist.cells if isinstance(cell, nir.AsyncReadPort))
    addressing = {driver(net)[0] for read in reads for net in read.addr}
    names: dict[str, str] = {}
    for module in _Module(netlist, 0, port_order).hierarchy():
        module.name = names.setdefault(module.text(addressing), module.name)
    *inner, top = (f"module {name} {text}" for text, name in names.items())
    return [top, *inner]


class _Module:
    def __init__(self, netlist: Any, position: int, port_order: Sequence[str] = ()) -> None:
        self._cells, self._source = netlist.cells, netlist.modules[position]
        children = (_Module(netlist, child) for child in self._source.submodules)
        self._children: list[_Module] = [child for child in children if child._source.cells or child._children]
        self.name = escaped(".".join(self._source.name))

        # The module's own instance name is taken, since lint warns of a wire that shadows it.
        is_top, ports = self._source.parent is None, self._source.ports
        scope = Scope([self._source.name[-1], *(ports if is_top else ())])
        self._wires = Wires(scope)
        self._instances = [scope.claim(child._source.name[-1]) for child in self._children]
        self._ports: dict[str, tuple[Nets, bool]] = {}
        """The nets of each, and whether it is an input."""
        places = {name: place for place, name in enumerate(port_order)}
        # The netlist's own order depends on what a module is connected to, which would set equal modules apart.
        for name in sorted(ports, key=lambda name: places.get(name, -1)) if is_top else sorted(ports):
            nets, flow = ports[name]
            if nets:
                spelled = escaped(name) if is_top else scope.claim("port" if name.startswith("port$") else name)
                self._ports[spelled] = tuple(nets), flow is nir.ModuleNetFlow.Input

        # The named wires and output ports that no cell drives directly. Each gets an assignment at the end.
        self._undriven = {name: nets for name, (nets, is_input) in self._ports.items() if not is_input}
        self._attributes: dict[Nets, dict[str, Any]] = {}
        self._kinds: dict[str, str] = {}
        for signal, name in self._source.signal_names.items():
            nets = tuple(netlist.signals[signal])
            self._attributes.setdefault(nets, {}).update(signal.attrs)
            if nets and name not in ports:
                self._undriven[scope.claim(name)] = nets
        self._first_names = {nets: name for name, nets in reversed(self._undriven.items())}
        self._operators, self._choices = Operators(self._wires, self._cells), Choices(self._wires, self._cells)
        self._memories = Memories(self._wires, self._cells)

    def hierarchy(self) -> Iterator["_Module"]:
        """Each comes after those that it instantiates."""
        for child in self._children:
            yield from child.hierarchy()
        yield self

    def text(self, addressing: Container[int]) -> str:
        """All that follows its name. `addressing` has the cells that drive the address of an asynchronous read."""
        wires = self._wires
        results = self._declare_all()
        for position in self._source.cells:
            self._cell(position, results.get(position), position in addressing)
        for instance, child in zip(self._instances, self._children, strict=True):
            self._instantiate(child, instance)
        for name, nets in self._undriven.items():
            if name not in self._ports:
                wires.declarations.append(f"wire {bit_range(len(nets))}{name};")
            wires.statements.append(f"assign {name} = {wires.text(nets)};")

        ports = ",\n".join(
            f"  {'input' if is_input else 'output'} {self._kinds.get(name, 'wire')} {bit_range(len(nets))}{name}"
            for name, (nets, is_input) in self._ports.items()
        )
        body = "".join(f"  {line}\n" for line in (*wires.declarations, *wires.statements))
        return f"(\n{ports}\n);\n{body}endmodule\n"

    def _declare_all(self) -> dict[int, str]:
        """Gives every net a wire to be read from. Returns the wire of each cell's output."""
        for name, (nets, is_input) in self._ports.items():
            if is_input:
                self._wires.bind(name, nets)
        for child in self._children:
            for nets, is_input in child._ports.values():
                if not is_input:
                    self._declare(nets)
        results = {}
        for position in self._source.cells:
            cell = self._cells[position]
            if isinstance(cell, nir.Memory) and cell.width:
                self._memories.declare(position)
            elif isinstance(cell, nir.SyncWritePort):
                self._memories.note_write_port(cell)
            elif isinstance(cell, nir.Instance):
                for start, width in cell.ports_o.values():
                    self._declare(outputs(position, width, start))
            elif width := _output_width(cell):
                is_register = isinstance(cell, nir.FlipFlop | nir.SyncReadPort)
                results[position] = self._declare(outputs(position, width), "reg" if is_register else "wire")
        return results

    def _declare(self, nets: Nets, kind: str = "wire") -> str:
        name = self._first_names.get(nets) or self._wires.scope.claim("_r" if kind == "reg" else "_w")
        self._undriven.pop(name, None)
        self._kinds[name] = kind
        if name not in self._ports:
            attributes = attribute_text(self._attributes.get(nets, {}))
            self._wires.declarations.append(f"{attributes}{kind} {bit_range(len(nets))}{name};")
        self._wires.bind(name, nets)
        return name

    def _cell(self, position: int, result: str | None, is_address: bool) -> None:
        cell = self._cells[position]
        expressions = {
            nir.Operator: self._operators.operator,
            nir.Part: self._operators.part,
            nir.AssignmentList: self._choices.assigned,
            nir.AsyncReadPort: self._memories.row,
        }
        if isinstance(cell, nir.SyncWritePort):
            if cell.data:
                self._memories.write_port(cell)
        elif isinstance(cell, nir.AsyncProperty):
            self._property(cell)
        elif isinstance(cell, nir.Instance):
            self._foreign_instance(position, cell)
        elif result is None:
            return
        elif isinstance(cell, nir.FlipFlop):
            self._flip_flop(cell, result, is_address)
        elif isinstance(cell, nir.SyncReadPort):
            self._memories.read_port(cell, result)
        else:
            expression = expressions[type(cell)](cell)
            self._wires.statements.append(f"assign {result} = {expression};")

    def _flip_flop(self, cell: Any, register: str, is_address: bool) -> None:
        wires, initial = self._wires, literal(cell.init, len(cell.data))
        update = f"{register} <= {wires.text(cell.data)};"
        if cell.arst == 0:
            process = f"{clocked(wires, cell)} {update}"
        else:
            reset = wires.text((cell.arst,))
            event = clocked(wires, cell, f" or posedge {reset}")
            process = f"{event} if ({reset}) {register} <= {initial}; else {update}"
        # A register that addresses a memory lets it be block RAM, but to Yosys only if it has no initial value. An
        # FPGA's registers start at zero anyway.
        start = f"initial {register} = {initial};"
        wires.statements += [*(in_simulation(start) if is_address and not cell.init else [start]), process]

    def _property(self, cell: Any) -> None:
        """An assertion, assumption or cover. Its message becomes its label, by which a prover reports it."""
        chunks = cell.format.chunks if cell.format else ()
        label = self._wires.scope.claim("".join(chunk for chunk in chunks if isinstance(chunk, str)) or cell.kind)
        check = f"if ({self._choices.condition(cell.en)}) {label}: {cell.kind}({self._wires.text((cell.test,))});"
        self._wires.statements += ["`ifdef FORMAL", f"always @* {check}", "`endif"]

    def _instantiate(self, child: "_Module", instance: str) -> None:
        connections = ",\n".join(f"    .{name}({self._wires.text(nets)})" for name, (nets, _) in child._ports.items())
        self._wires.statements.append(f"{child.name} {instance} (\n{connections}\n  );")

    def _foreign_instance(self, position: int, cell: Any) -> None:
        """Of a module that is not printed here."""
        ports = cell.ports_i | {name: outputs(position, width, start) for name, (start, width) in cell.ports_o.items()}
        connections = ",\n".join(f"    .{escaped(name)}({self._wires.text(nets)})" for name, nets in ports.items())
        settings = ", ".join(f".{escaped(name)}({_setting(value)})" for name, value in cell.parameters.items())
        head = escaped(cell.type) + (f" #({settings})" if settings else "")
        self._wires.statements.append(f"{head} {self._wires.scope.claim(cell.name)} (\n{connections}\n  );")


def _setting(value: Any) -> str:
    is_sized = isinstance(value, Const)
    return verilog_literal(SizedNumber(value.value, len(value), value.shape().signed) if is_sized else value)


def _output_width(cell: Any) -> int:
    """Conditions count as having no output, since each is spelled where it is used."""
    if isinstance(cell, nir.Operator | nir.Part | nir.AsyncReadPort | nir.SyncReadPort):
        return int(cell.width)
    if isinstance(cell, nir.AssignmentList):
        return len(cell.default)
    if isinstance(cell, nir.FlipFlop):
        return len(cell.data)
    if isinstance(cell, nir.Top | nir.Matches | nir.PriorityMatch | nir.Memory | nir.SyncWritePort | nir.AsyncProperty):
        return 0
    if isinstance(cell, nir.SyncProperty | nir.SyncPrint | nir.AsyncPrint):
        return 0  # Only a user's block has these, and `d.rtl` has warned that they are left out.
    raise NotImplementedError(f"a cell of kind {type(cell).__name__} cannot be printed as Verilog")
