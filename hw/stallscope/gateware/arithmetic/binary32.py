"""The IEEE 754 single-precision format, and the rounding stage that every unit with a float result ends on."""

from amaranth import Cat, Mux, Value

from stallscope.gateware.arithmetic.unit import Terms

FRACTION_BITS = 23
SIGNIFICAND_BITS = 24
BIAS = 127
SPECIAL_EXPONENT = 255
INFINITY = SPECIAL_EXPONENT << FRACTION_BITS
QUIET_BIT = 1 << FRACTION_BITS - 1
# A significand, the bit worth half of its last place, and one bit for all below.
LEAST_ROUNDING_BITS = SIGNIFICAND_BITS + 2


class Float:
    """Reads the parts of a 32-bit signal."""

    def __init__(self, bits: Value) -> None:
        self.sign = bits[31]
        self.magnitude = bits[:31]
        self.exponent = bits[FRACTION_BITS:31]
        self.fraction = bits[:FRACTION_BITS]

        self.is_tiny = ~self.exponent.any()  # Zero or subnormal.
        self.is_special = self.exponent.all()  # Infinite or NaN.
        self.is_zero = ~self.magnitude.any()
        self.is_nan = self.is_special & self.fraction.any()

        self.significand = Cat(self.fraction, ~self.is_tiny)
        # The exponent that scales the significand: subnormals share that of the least normal number.
        self.scale = Cat(self.exponent[0] | self.is_tiny, self.exponent[1:])


def round_and_pack(t: Terms) -> None:
    """Rounds to nearest, ties to even, and leaves the float in `result`. It reads these terms:

    `significand` has at least `LEAST_ROUNDING_BITS`. Its top bit is set unless the number is subnormal or zero.
    `exponent` is the biased exponent of that top bit, and may be too large for the format.
    `nan` keeps the fraction under the special exponent, and makes it quiet.
    `sign` is passed on.
    """
    normal = t.significand[-1]
    fraction = t.significand[-SIGNIFICAND_BITS:-1]
    half, rest = t.significand[-SIGNIFICAND_BITS - 1], t.significand[: -SIGNIFICAND_BITS - 1]
    t.truncated = Cat(fraction, Mux(normal, t.exponent[:8], 0))
    # A carry out of the fraction lands in the exponent, which is right for subnormals and for overflow too.
    rounded = Mux(half & (rest.any() | fraction[0]), (t.truncated + 1)[:31], t.truncated)
    beyond_range = t.exponent[:8].all()
    if len(t.exponent) > 8:
        beyond_range |= t.exponent[8:].any()
    magnitude = Mux(normal & beyond_range & ~t.nan, INFINITY, rounded)
    t.result = Cat(magnitude | Mux(t.nan, QUIET_BIT, 0), t.sign)
