"""Random uses of the ap types, as one C++ program that prints a line for each case and draw of values."""

from dataclasses import dataclass
from random import Random

DRAWS = 40
ROUNDINGS = ("AP_RND", "AP_RND_ZERO", "AP_RND_MIN_INF", "AP_RND_INF", "AP_RND_CONV", "AP_TRN", "AP_TRN_ZERO")
OVERFLOWS = ("AP_SAT", "AP_SAT_ZERO", "AP_SAT_SYM", "AP_WRAP", "AP_WRAP_SM")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
C_INTEGERS = {"bool": 1, "char": 8, "short": 16, "int": 32, "long": 64, "long long": 64}


@dataclass(frozen=True)
class Type:
    name: str
    width: int
    whole: int
    signed: bool

    @property
    def fraction(self) -> int:
        return self.width - self.whole

    @property
    def is_fixed(self) -> bool:
        return "fixed" in self.name

    def __str__(self) -> str:
        return self.name


def variables(**types: Type) -> str:
    drawn = {name: f"drawn<{of}>()" if "ap_" in of.name else "word()" for name, of in types.items()}
    return "".join(
        f"{types[name]} {name} = {value}; show({shown(name, types[name])}); " for name, value in drawn.items()
    )


def shown(name: str, of: Type) -> str:
    return name if "ap_" in of.name else f"(long long){name}"


def show(*expressions: str) -> str:
    return "".join(f"show({each}); " for each in expressions)


class Cases:
    """Each method that `bodies` lists gives the body of a function."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def width(self) -> int:
        between = self.random.randint
        edge = self.random.choice((1, 2, 8, 31, 32, 33, 63, 64, 65, 128, 129))
        return self.random.choice(
            (between(1, 8), between(1, 20), between(1, 20), between(1, 64), edge, between(65, 300))
        )

    def integer(self) -> Type:
        width, signed = self.width(), self.random.random() < 0.5
        return Type(f"ap_{'' if signed else 'u'}int<{width}>", width, width, signed)

    def fixed(self, near: Type | None = None) -> Type:
        between = self.random.randint
        width, signed = self.width(), self.random.random() < 0.6
        whole = between(-4, width + 4)
        if near and self.random.random() < 0.7:
            width = max(1, near.width - between(-2, 8))
            whole = near.whole - between(-2, 4)
        overflow = self.random.choice(OVERFLOWS if signed else OVERFLOWS[:-1])
        saturated = between(0, min(3, width)) if "WRAP" in overflow else 0
        modes = f", {self.random.choice(ROUNDINGS)}, {overflow}, {saturated}" if self.random.random() < 0.8 else ""
        return Type(f"ap_{'' if signed else 'u'}fixed<{width}, {whole}{modes}>", width, whole, signed)

    def c_integer(self) -> Type:
        name, width = self.random.choice(list(C_INTEGERS.items()))
        signed = name != "bool" and self.random.random() < 0.6
        return Type(name if signed or name == "bool" else f"unsigned {name}", width, width, signed)

    def number(self) -> Type:
        return self.random.choice((self.integer, self.fixed))()

    def operand(self) -> Type:
        return self.random.choice((self.integer, self.fixed, self.fixed, self.c_integer))()

    def operands(self) -> list[Type]:
        return self.random.sample([self.number(), self.operand()], 2)

    def conversion(self) -> str:
        source = self.random.choice((self.fixed, self.operand))()
        targets = [self.fixed(near=source) for _ in range(3)]
        if has_whole_part(source):
            targets.append(self.integer())
        return variables(a=source) + show(*(f"{target}(a)" for target in targets))

    def from_floating(self) -> str:
        to, kind = self.random.choice((self.fixed, self.number))(), self.random.choice(("float", "double"))
        # AMD's makes the integer 1 of anything between -0.5 and 0.
        low, high = (-to.fraction - 4 if to.is_fixed else -1), to.whole + 3
        if kind == "float":
            low, high = (max(-120, min(each, 120)) for each in (low, high))
        text = f"{kind} a = real({low}, {high}); " + show("a", f"{to}(a)")
        return text + (show(f"{to}(real(-300, 300))") if to.is_fixed else "")

    def to_c(self) -> str:
        a = self.number()
        results = ["!a", "a.length()"]
        if has_whole_part(a):
            results += ["a.to_int()", "a.to_uint()", "a.to_int64()", "a.to_uint64()", "(int)a", "(int)(short)a"]
        if a.is_fixed or a.width <= 64:
            results += ["a.to_double()", "(double)a", f"a {self.random.choice(COMPARISONS)} real(-2, 4)"]
        if -120 < a.whole < 120 and a.fraction < 120 and (a.is_fixed or a.width <= 64):
            results += ["a.to_float()"]
        if a.width <= 64:  # AMD's tests only the low 64 bits.
            results += ["(bool)a"]
        if not a.is_fixed and a.width <= 64:
            results += ["a * 0.3", "0.7f + a", "a / 3.0f", "1.5 - a"]
        return variables(a=a) + show(*results)

    def arithmetic(self) -> str:
        a, b = self.operands()
        return variables(a=a, b=b) + show(*(f"a {op} b" for op in self.random.sample("+-*&|^", 3)))

    def division(self) -> str:
        a, b = self.operands()
        text = variables(a=a, b=b) + f"if ({divisible(a, b)}) show(a / b); "
        if not (a.is_fixed or b.is_fixed):
            # AMD's remainder of an unsigned value takes a negative divisor for a large one.
            text += f"if ({divisible(a, b)}{'' if a.signed else ' && b > 0'}) show(a % b); "
        return text

    def comparison(self) -> str:
        a, b = self.operands()
        near = show(f"a {self.random.choice(COMPARISONS)} {self.fixed(near=a)}(a)")
        text = variables(a=a, b=b) + show(*(f"a {op} b" for op in self.random.sample(COMPARISONS, 3))) + near
        # AMD's saturates an operand while it aligns it, and then the lowest value is not equal to itself.
        return text.replace("AP_SAT_SYM", "AP_SAT")

    def assignment(self) -> str:
        a, b = self.number(), self.operand()
        while not (a.is_fixed or has_whole_part(b)):
            b = self.operand()
        text = variables(a=a, b=b)
        for op in self.random.sample("+-*&|^", 2):
            text += f"a {op}= b; show(a); "
        if a.is_fixed or not b.is_fixed:
            text += f"if ({divisible(a, b)}) a /= b; show(a); "
        return text

    def unary(self) -> str:
        a = self.number()
        steps = ["a++", "--a", "++a", "a--", "a"] if a.fraction >= 0 else []
        return variables(a=a) + show("-a", "~a", "+a", *steps)

    def shift(self) -> str:
        a = self.number()
        kind = self.random.choice(("int", "unsigned", "ap_int<11>", "ap_uint<10>"))
        least = 0 if "u" in kind else -a.width - 2
        text = variables(a=a) + f"{kind} by = {least} + below({a.width + 3 - least}); "
        return text + show("(int)by", "a << by", "a >> by", f"a {self.random.choice(('<<', '>>'))}= by")

    def ranges(self) -> str:
        a, b = self.number(), self.random.choice((self.integer, self.c_integer, self.fixed))()
        while not has_whole_part(b):
            b = self.integer()
        text = variables(a=a, b=b) + f"int high = below({a.width}), low = below({a.width}); "
        text += show("high", "low", f"ap_uint<{a.width}>(a(high, low))", "a.range(high, low).to_uint64()")
        text += show("a(high, low).length()", f"{self.fixed()}(a(high, low))", "a(high, low) == 1")
        text += "a(high, low) = b; show(a); a[high] = !a[low]; show(a); a.range(low, 0) = a(high, low); show(a); "
        if not a.is_fixed:
            text += show("a(high, low) + 3", "a(high, low) >> 1", "a[low] << 3", "a[low] + a", "a[low] & a[high]")
        return text

    def concatenation(self) -> str:
        a, b, c = self.integer(), self.integer(), self.integer()
        both = f"ap_uint<{a.width + b.width + 1}>"
        text = variables(a=a, b=b, c=c) + f"int high = below({b.width}), low = below(high + 1); "
        text += show(f"{both}((a, b))", f"{both}(a.concat(b))", f"{both}((a, b(high, low), c[0]))", "(a, b).length()")
        return text + "(a, b) = c; show(a); show(b); (a[0], b(high, low)) = ~c; show(a); show(b);"

    def bits(self) -> str:
        a = self.integer()
        text = variables(a=a) + f"int i = below({a.width}); "
        # AMD's nand_reduce is a nor above 64 bits, and its xor_reduce counts the sign's copies in a 64-bit word.
        reductions = ["and", "or", "nor"] + ["nand"] * (a.width <= 64) + ["xor", "xnor"] * (not a.signed)
        text += show(*(f"a.{name}_reduce()" for name in reductions))
        text += show("i", "a.countLeadingZeros()", "a.sign()", "a.iszero()", "a.test(i)", "a.reverse()")
        changes = ["invert(i)", "set(i)", "clear(i)", "set_bit(i, i & 1)", "b_not()"]
        if not a.signed or a.width <= 64:  # AMD's rotates copies of the sign in.
            changes += ["lrotate(i)", "rrotate(i / 2)"]
        return text + "".join(f"a.{change}; show(a); " for change in changes)

    def to_text(self) -> str:
        a = self.number()
        while a.fraction < 0:  # AMD's reads outside the value.
            a = self.number()
        # For a wide fixed-point value, AMD's mixes cases and loses prefixes.
        radices = (10,) if a.is_fixed and a.whole >= 64 else (2, 8, 10, 16)
        texts = [f"a.to_string({radix})" for radix in radices]
        if not a.is_fixed and a.width > 64:  # Its prefixes and leading zeros follow no rule here.
            texts = [f"significant({text})" for text in texts]
        # AMD's rounds by the wrong digit where more are before the point than are shown.
        fits = "std::fabs(a.to_double()) < std::pow(10, precision)" if a.is_fixed else "true"
        printing = f"int precision = below(2) ? 6 : 1 + below(9); if ({fits}) show(printed(a, precision));"
        return variables(a=a) + show(*texts) + printing

    def from_text(self) -> str:
        a = self.number()
        prefix, radix = self.random.choice((("", 10), ("", 10), ("0x", 16), ("0o", 8), ("0b", 2)))
        count = max(1, a.whole // (radix - 1).bit_length())
        text = f'std::string text = below(2) ? "-{prefix}" : "{prefix}"; text += digits(1 + below({count}), {radix}); '
        if a.is_fixed:
            text += f'text += "."; text += digits(1 + below(12), {radix}); '
            text += f'if (below(2)) text += "{"e" if radix == 10 else "p"}" + std::to_string(below(5) - 3); '
        return text + show("text", f"{a}(text.c_str())", *([f"scanned<{a}>(text)"] if radix == 10 else []))

    def bodies(self, count: int) -> list[str]:
        kinds = [
            *(self.conversion, self.conversion, self.conversion, self.from_floating, self.from_floating, self.to_c),
            *(self.arithmetic, self.arithmetic, self.division, self.comparison, self.assignment, self.assignment),
            *(self.unary, self.shift, self.ranges, self.concatenation, self.bits, self.to_text, self.from_text),
        ]
        return [kinds[number % len(kinds)]() for number in range(count)]


def has_whole_part(of: Type) -> bool:
    """Without one, AMD's conversion to an integer gives -1 or an uninitialized value."""
    return of.whole > 0


def divisible(a: Type, b: Type) -> str:
    """A condition on a and b that leaves out what AMD's division gets wrong."""
    if b.width > 64:  # Its long division is wrong now and then.
        return "false"
    if a.is_fixed or b.is_fixed:
        # The lowest value overflows where the divisor has all its bits set.
        return "b != 0 && !(a < 0 && !~b)" if a.signed and b.signed else "b != 0"
    # A negative integer counts as a large one beside any wider unsigned one, where in C it does so from 32 bits on.
    (unsigned, _), (signed, name) = sorted([(a, "a"), (b, "b")], key=lambda each: each[0].signed)
    return f"b != 0 && {name} >= 0" if a.signed != b.signed and signed.width < unsigned.width < 32 else "b != 0"


def program(bodies: list[str]) -> str:
    calls = "".join(f"run({number}, [] {{ {body} }}, {DRAWS});\n" for number, body in enumerate(bodies))
    return f'#include "ap_cases.h"\nint main() {{\n{calls}}}\n'
