"""Random types, data and expressions. No expression can fault, and floats stay far from overflow."""

from dataclasses import dataclass

import numpy as np

from tests.support import description as p

INDEX_LIMIT = 8
"""Loop variables, and the other variables that may index a memory, stay below this."""

_INTEGERS = [p.Integer(bits, signed) for bits in (5, 8, 13, 16, 32, 33, 64) for signed in (False, True)]


def number(value):
    return p.Const(p.INT, value)


def integer(op, left, right):
    """An operation on i32, whose right side may be a plain number."""
    return p.Binary(p.INT, op, left, number(right) if isinstance(right, int) else right)


def random_scalar_type(rng):
    return rng.choice([p.FLOAT, p.FLOAT, p.INT, *rng.sample(_INTEGERS, 4), rng.choice([p.INT, p.Integer(70, False)])])


def random_type(rng, nested=False):
    match rng.choice(["scalar"] * 4 + ["vector"] + ([] if nested else ["struct"])):
        case "vector":
            return p.Lanes(rng.choice([p.FLOAT, p.INT, p.Integer(8, False), p.Integer(12, True)]), rng.randint(2, 3))
        case "struct":
            return p.Record(tuple(random_type(rng, nested=True) for _ in range(rng.randint(1, 3))))
    return random_scalar_type(rng)


def random_value(rng, type):
    if hasattr(type, "members"):
        return tuple(random_value(rng, member) for member in type.members)
    if type == p.FLOAT:
        return np.float32(rng.uniform(-4, 4) * rng.choice([1, 1, 1, 1e3, 1e-3, 1e-39]))
    least = -(2 ** (type.bits - 1)) if type.signed else 0
    return rng.randrange(10) if rng.random() < 0.6 else least + rng.getrandbits(type.bits)


def random_constant(rng, type):
    if hasattr(type, "members"):
        return p.Build(type, tuple(random_constant(rng, member) for member in type.members))
    return p.Const(type, random_value(rng, type))


@dataclass(frozen=True)
class Scope:
    """What expressions can be made of at some point of a kernel."""

    rng: object
    variables: tuple = ()
    indexes: tuple = ()
    memories: tuple = ()
    """Their sizes are powers of two, and at least twice INDEX_LIMIT."""

    def index(self, count):
        """Mostly of the forms that a dependence analysis has to tell apart."""
        rng = self.rng
        form = rng.choice(["constant", "data"] + (["same", "same", "offset", "offset", "stride"] * bool(self.indexes)))
        if form == "constant":
            return number(rng.randrange(3))
        if form == "data":
            return integer("&", self.term(p.INT, 0), rng.choice([1, 3, count - 1]))
        index = self.indexes[-1] if rng.random() < 0.7 else rng.choice(self.indexes)
        if form == "offset":
            return integer("+", index, rng.randint(1, 3))
        if form == "stride" and rng.random() < 0.3:
            return integer("-", number(INDEX_LIMIT), index)
        if form == "stride":
            return integer("+", integer("*", index, count // INDEX_LIMIT), rng.randrange(2))
        return index

    def element(self, memory):
        return p.Element(memory.type, memory.name, self.index(memory.count))

    def member(self, whole):
        members = whole.type.members
        at = self.rng.randrange(len(members))
        if isinstance(whole.type, p.Lanes) and self.rng.random() < 0.3:
            return p.Member(members[at], whole, integer("&", self.term(p.INT, 0), 1))
        return p.Member(members[at], whole, number(at))

    def converted(self, term, type):
        """Something of `type` that depends on `term`."""
        if term.type == type:
            return term
        if hasattr(term.type, "members"):
            return self.converted(self.member(term), type)
        if isinstance(type, p.Lanes) and self.rng.random() < 0.4:
            return p.Convert(type, self.converted(term, type.element))
        if hasattr(type, "members"):
            parts = [self.term(member, 0) for member in type.members]
            at = self.rng.randrange(len(parts))
            parts[at] = self.converted(term, type.members[at])
            return p.Build(type, tuple(parts))
        if p.FLOAT in (type, term.type) and max(type.bits, term.type.bits) > 32:
            term = p.Convert(p.INT, term)
        return p.Convert(type, term)

    def term(self, type, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.25:
            return self._leaf(type)
        if rng.random() < 0.12:
            return p.Choose(type, self.condition(), self.term(type, depth - 1), self.term(type, depth - 1))
        return self.changed(self.term(type, depth - 1), depth - 1)

    def _leaf(self, type):
        rng = self.rng
        if self.memories and rng.random() < 0.15:
            return self.converted(self.element(rng.choice(self.memories)), type)
        fitting = [variable for variable in (*self.variables, *self.indexes) if variable.type == type]
        if fitting and rng.random() < 0.7:
            return rng.choice(fitting)
        others = [*self.variables, *self.indexes]
        if others and rng.random() < 0.75 and not isinstance(type, p.Record):
            return self.converted(rng.choice(others), type)
        return random_constant(rng, type)

    def changed(self, left, depth=1):
        """One operation on `left`, as in a recurrence."""
        rng, type = self.rng, left.type
        if isinstance(type, p.Record):
            return self.converted(self.changed(self.member(left), depth), type)
        scalar = getattr(type, "element", type)

        def constant(value):
            return p.Const(type, value) if scalar == type else p.Convert(type, p.Const(scalar, value))

        if scalar == p.FLOAT:
            op = rng.choice("++-*")
            if op == "*" and rng.random() < 0.5:
                return p.Binary(type, op, left, constant(np.float32(rng.uniform(-1.2, 1.2))))
            small = p.Convert(type, integer("-", integer("&", self.term(p.INT, 0), 3), 1))
            return p.Binary(type, op, left, small if op == "*" else self.term(type, depth))
        if rng.random() < 0.05 and type == scalar and type.bits <= 32:
            varying = p.Binary(type, "+", p.Binary(type, "&", self.term(type, 0), constant(7)), constant(1))
            divisor = rng.choice([varying, constant(3), constant(4), constant(-5 if type.signed else 5)])
            return p.Binary(type, rng.choice(["//", "%"]), left, divisor)
        op = rng.choice(["+", "+", "+", "+", "-", "-", "^", "^", "&", "|", "<<", ">>", "*"])
        return p.Binary(type, op, left, constant(rng.randint(1, 4)) if op in ("<<", ">>") else self.term(type, depth))

    def mixed(self, variable, term):
        """A statement after which `variable`, a scalar or a vector, depends on itself and on `term`."""
        op = self.rng.choice("+-")
        return p.Assign(variable, p.Binary(variable.type, op, variable, self.converted(term, variable.type)))

    def condition(self):
        rng = self.rng
        type = rng.choice([p.INT, *(v.type for v in self.variables if not hasattr(v.type, "members"))])
        if rng.random() < 0.5:
            test = p.Compare(rng.choice(["==", "!="]), integer("&", self.term(p.INT, 0), 1), number(0))
        else:
            test = p.Compare(rng.choice(["<", "<=", ">", ">=", "!="]), self.term(type, 0), self.term(type, 0))
        return p.Binary(p.BIT, rng.choice(["and", "or"]), test, self.condition()) if rng.random() < 0.15 else test
