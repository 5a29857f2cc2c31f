"""One random kernel's own part: its variables and memories, and the code that involves no other kernel."""

import itertools
from dataclasses import replace

from tests.support import description as p
from tests.support.terms import Scope, integer, number, random_constant, random_scalar_type, random_type, random_value

DEEPEST_NEST = 3


class Declarations:
    """The parts of a program so far."""

    def __init__(self, rng):
        self.rng = rng
        self.channels, self.links, self.buffers, self.roms = [], [], [], []
        self.types = [p.INT, random_scalar_type(rng), random_type(rng)]
        self._serials = itertools.count()

    def name(self, stem):
        return f"{stem}{next(self._serials)}"

    def variable(self, stem, type=p.INT):
        return p.Var(type, self.name(stem))

    def data(self, type, count):
        return tuple(random_value(self.rng, type) for _ in range(count))

    def buffer(self, stem, type, count=None):
        count = count or self.rng.choice([16, 16, 32, 64])
        bank = self.rng.choice([None, None, 0, 1])
        self.buffers.append(p.Memory(self.name(stem), type, count, self.data(type, count), bank))
        return self.buffers[-1]

    def rom(self):
        type = self.rng.choice([p.INT, p.FLOAT, p.Integer(8, False), p.Integer(16, True)])
        self.roms.append(p.Memory(self.name("rom"), type, 16, self.data(type, 16)))
        return self.roms[-1]

    def channel(self, type, count=None, least_depth=0):
        depth = max(self.rng.choice([0, 0, 1, 1, 2, 3, 4, 5]), least_depth)
        self.channels.append(p.Channel(self.name("ch"), type, depth, count))
        return self.channels[-1]

    def link(self, type, port=None):
        rng = self.rng
        # At 100 MHz a word a cycle is a tenth of the width in Gbit/s.
        rate = rng.choice([None, *(round(type.bits * share / 10, 3) for share in (0.23, 0.5, 0.53, 0.75, 0.9, 2))])
        padding = rng.choice([None, None, None, 24]) if rate else None
        latency_ns = rng.choice([0, 0, 10, 25, 40, 70])
        self.links.append(p.Link(self.name(port or "link"), type, rate, latency_ns, padding, port))
        return self.links[-1]


def counted_loop(declared, variable, stop, body):
    """`for variable in range(stop)`, spelled in one of several ways."""
    rng = declared.rng
    spelling = rng.choice(["for"] * 5 + ["hinted", "hinted", "while", "endless"])
    if spelling in ("for", "hinted"):
        hints = {"ii": rng.choice([1, 2, 3]), "latency": rng.choice([0, 1, 4, 9])} if spelling == "hinted" else {}
        return [p.For(variable, number(0), stop, 1, tuple(body), **hints)]
    count = declared.variable("n")
    body = (p.Assign(variable, count), p.Assign(count, integer("+", count, 1)), *body)
    if spelling == "while":
        return [p.Assign(count, number(0)), p.While(p.Compare("<", count, stop), body)]
    leave = p.If(p.Compare(">=", count, stop), (p.Jump("break"),))
    return [p.Assign(count, number(0)), p.While(p.Const(p.BIT, 1), (leave, *body))]


class Actor:
    def __init__(self, declared, readable, *, stateless=False):
        """A `stateless` one writes no memory, so its compute units cannot disturb one another."""
        rng = self.rng = declared.rng
        self.declared, self.name = declared, declared.name("kernel")
        others = [declared.variable("v", rng.choice(declared.types)) for _ in range(rng.randint(0, 2))]
        self.total = declared.variable("total")
        self.variables = (self.total, *others)
        self.arrays, self.writable = [], []
        if not stateless and rng.random() < 0.4:
            self.add_array()
        if not stateless and rng.random() < 0.45:
            self.writable.append(declared.buffer("own", rng.choice(declared.types)))
        self._readable = readable

    def add_array(self):
        self.arrays.append(p.Memory(self.declared.name("array"), self.rng.choice(self.declared.types), 16))
        self.writable.append(self.arrays[-1])

    def scope(self, indexes):
        return Scope(self.rng, self.variables, tuple(indexes), (*self._readable, *self.writable, *self.writable))

    def prologue(self):
        return [p.Assign(variable, random_constant(self.rng, variable.type)) for variable in self.variables]

    def summary(self, indexes):
        """Every variable and a look at each array, as one word."""
        parts = (*self.variables, *(self.scope(indexes).element(array) for array in self.arrays))
        return p.Build(p.Record(tuple(part.type for part in parts)), parts) if len(parts) > 1 else self.total

    def absorb(self, term, indexes):
        """Statements that keep `term` from going unobserved."""
        scope = self.scope(indexes)
        if self.writable and self.rng.random() < 0.25:
            target = scope.element(self.rng.choice(self.writable))
            return [p.Assign(target, scope.converted(term, target.type))]
        fitting = [variable for variable in self.variables if variable.type == term.type]
        if fitting and isinstance(term.type, p.Record):
            return [p.Assign(fitting[0], term), scope.mixed(self.total, term)]
        return [scope.mixed(self.rng.choice(fitting or [self.total]), term)]

    def work(self, indexes, depth, jumps=()):
        """Statements that touch no channel, inside `depth` loops. `jumps` are the keywords that they may use."""
        rng, scope = self.rng, self.scope(indexes)
        kinds = ["recur", "recur", "recur", "set", "if"] + ["memory"] * 4 * bool(self.writable)
        match rng.choice(kinds + ["loop"] * (depth < DEEPEST_NEST) + ["jump", "jump"] * bool(jumps)):
            case "recur":
                target = self._part_of(scope, rng.choice(self.variables))
                return [p.Assign(target, scope.changed(target))]
            case "set" if len(self.variables) > 1:
                target = self._part_of(scope, rng.choice(self.variables[1:]))
                return [p.Assign(target, scope.term(target.type))]
            case "memory":
                return self._memory_work(scope)
            case "if":
                otherwise = self.work(indexes, depth, jumps) if rng.random() < 0.3 else ()
                return [p.If(scope.condition(), tuple(self.work(indexes, depth, jumps)), tuple(otherwise))]
            case "loop":
                return self._loop(scope, depth, jumps)
            case "jump":
                return [p.If(scope.condition(), (p.Jump(rng.choice(jumps)),))]
        return [scope.mixed(self.total, scope.term(p.INT, 1))]

    def _part_of(self, scope, whole):
        return scope.member(whole) if hasattr(whole.type, "members") and self.rng.random() < 0.4 else whole

    def _memory_work(self, scope):
        memory = self.rng.choice(self.writable)
        target = self._part_of(scope, scope.element(memory))
        store, load = p.Assign(target, scope.term(target.type, 1)), scope.mixed(self.total, scope.element(memory))
        return self.rng.choice(
            [
                [store],
                [store, load],
                [load, store],
                [store, p.Fence(), load],
                [p.Assign(target, scope.changed(target, 0))],
                [p.Assign(scope.element(memory), scope.changed(scope.element(memory), 0))],
            ]
        )

    def _loop(self, scope, depth, jumps):
        rng, variable = self.rng, self.declared.variable("j")
        inner = (*scope.indexes, variable)
        inner_jumps = ("break", "continue", *(jump for jump in jumps if jump == "return"))
        unrolled = rng.random() < 0.15
        if unrolled:
            # The variable of ss.unroll is an exact Python number, which would not wrap.
            inner = (*scope.indexes, p.Convert(p.INT, variable))
        body = [s for _ in range(rng.choice([0, 1, 1, 2, 2])) for s in self.work(inner, depth + 1, inner_jumps)]
        loop = p.For(variable, number(0), number(rng.randint(1, 3)), 1, tuple(body))
        varying = integer("&", scope.term(p.INT, 0), 3)
        if unrolled:
            return [replace(loop, unrolled=True)]
        match rng.randrange(5):
            case 0:
                return [replace(loop, start=varying, stop=number(rng.randint(-1, 1)), step=-1)]
            case 1:
                return [replace(loop, start=varying, stop=number(rng.randint(2, 7)), step=rng.randint(1, 3))]
        return counted_loop(self.declared, variable, rng.choice([varying, number(rng.randint(0, 4))]), body)
