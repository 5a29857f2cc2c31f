// The operators of all ap types, which argument-dependent lookup finds. A result is wide enough to be exact, except
// that a shift keeps its type and a quotient is cut toward zero. Operands go by value, since a reference to a static
// constant needs a definition that users do not write.
#pragma once

#include "ap_classes.h"

namespace _ap {

// The result types for two formats. Libraries know them as RType<...>::plus and so on.
template <class Left, class Right> struct pairing {
    static constexpr bool is_exact = Left::is_exact && Right::is_exact;
    static constexpr bool is_fixed = Left::is_fixed || Right::is_fixed;
    static constexpr bool is_signed = Left::is_signed || Right::is_signed;
    // Beside a C integer, a bit computes as a bool and a concatenation as an unsigned long long.
    static constexpr bool computes =
        is_exact && (Left::kind >= kinds::range || Right::kind >= kinds::range ||
                     (Left::kind == kinds::concatenation && Right::kind == kinds::concatenation));
    static constexpr bool compares = is_exact && (Left::kind > kinds::bit || Right::kind > kinds::bit);
    static constexpr bool is_floating =
        (Left::is_floating && Right::holds_bits) || (Left::holds_bits && Right::is_floating);

    // The narrowest format that holds every value of both.
    static constexpr int fraction = AP_MAX(Left::fraction, Right::fraction);
    static constexpr int whole =
        AP_MAX(Left::whole + (is_signed > Left::is_signed), Right::whole + (is_signed > Right::is_signed));
    static constexpr int width = whole + fraction;

    // A dividend gets as many more bits after its point as the divisor has.
    static constexpr int dividend_shift = AP_MAX(Right::fraction, 0);
    static constexpr int quotient_width = Left::width + dividend_shift + Right::is_signed;
    static constexpr int divisor_width = Right::width + (Left::is_signed > Right::is_signed);

    // As in C, a negative value counts as a large one beside an unsigned value that is the widest and has 32 bits or
    // more. AMD's types then divide and order the two in one bit more than that.
    static constexpr int left_width = Left::width + fraction - Left::fraction + (Left::fraction < fraction);
    static constexpr int right_width = Right::width + fraction - Right::fraction;
    static constexpr int signed_width = Left::is_signed ? left_width : right_width;
    static constexpr int unsigned_width = Left::is_signed ? right_width : left_width;
    static constexpr bool compares_unsigned =
        Left::is_signed != Right::is_signed && unsigned_width >= AP_MAX(signed_width, 32);
    static constexpr bool divides_unsigned = compares_unsigned && !is_fixed && unsigned_width > signed_width;
    static constexpr int division_width = divides_unsigned ? width : AP_MAX(quotient_width, divisor_width);
    using division_bits = bits<division_width, is_signed && !divides_unsigned>;

    using logic = number<is_fixed, width, whole, is_signed>;
    using plus = number<is_fixed, width + 1, whole + 1, is_signed>;
    using minus = number<is_fixed, width + 1, whole + 1, true>;
    using mult = number<is_fixed, Left::width + Right::width, Left::whole + Right::whole, is_signed>;
    using div = number<is_fixed, quotient_width, Left::whole + Right::fraction + Right::is_signed, is_signed>;
    using mod = integer<AP_MIN(Left::width, divisor_width), Left::is_signed>;
};

template <class Left, class Right> using pair_of = pairing<format_of<Left>, format_of<Right>>;
// AMD's types give a C integer that is divided by a variable the result type of the opposite division.
template <class Left, class Right>
using division_types = std::conditional_t<format_of<Left>::is_scalar && format_of<Right>::holds_bits,
                                          pair_of<Right, Left>, pair_of<Left, Right>>;
template <class Type, class Format = format_of<Type>>
using same_size = number<Format::is_fixed, Format::width, Format::whole, Format::is_signed>;
template <class Type> using shifted_type = std::conditional_t<format_of<Type>::is_fixed, Type, same_size<Type>>;

#define _AP_BINARY(condition) template <class Left, class Right, class Pair = pair_of<Left, Right>, _AP_IF(condition)>
#define _AP_SET(target, ...)                                                                                           \
    target.V = _AP_WRAP(format_of<decltype(target)>::width, format_of<decltype(target)>::is_signed, __VA_ARGS__)
// x in `width` bits, of which `after` are after the point.
#define _AP_ALIGNED(x, width, after) scaled<width, after - format_of<decltype(x)>::fraction>(x)

#define _AP_AT_COMMON_POINT(op, type)                                                                                  \
    _AP_BINARY(Pair::computes) _AP_FUNCTION typename Pair::type operator op(Left a, Right b) {                         \
        typename Pair::type result{};                                                                                  \
        _AP_SET(result, _AP_ALIGNED(a, Pair::type::width, Pair::fraction)                                              \
                            op _AP_ALIGNED(b, Pair::type::width, Pair::fraction));                                     \
        return result;                                                                                                 \
    }
_AP_AT_COMMON_POINT(+, plus)
_AP_AT_COMMON_POINT(-, minus)
_AP_AT_COMMON_POINT(&, logic)
_AP_AT_COMMON_POINT(|, logic)
_AP_AT_COMMON_POINT(^, logic)

_AP_BINARY(Pair::computes) _AP_FUNCTION typename Pair::mult operator*(Left a, Right b) {
    typename Pair::mult result{};
    result.V = (decltype(result.V))raw(a) * (decltype(result.V))raw(b);
    return result;
}

_AP_BINARY(Pair::computes) _AP_FUNCTION typename division_types<Left, Right>::div operator/(Left a, Right b) {
    using Bits = typename Pair::division_bits;
    typename Pair::div result{};
    _AP_SET(result, (Bits)scaled<Pair::division_width, Pair::dividend_shift>(a) / (Bits)raw(b));
    return result;
}

_AP_BINARY(Pair::computes && !Pair::is_fixed)
_AP_FUNCTION typename division_types<Left, Right>::mod operator%(Left a, Right b) {
    using Bits = typename Pair::division_bits;
    typename Pair::mod result{};
    _AP_SET(result, (Bits)raw(a) % (Bits)raw(b));
    return result;
}

#define _AP_WITH_FLOATING(op)                                                                                          \
    _AP_BINARY(Pair::is_floating) _AP_FUNCTION auto operator op(Left a, Right b) {                                     \
        using Float = std::conditional_t<__is_same(Left, float) || __is_same(Right, float), float, double>;            \
        return to_floating<Float>(a) op to_floating<Float>(b);                                                         \
    }
_AP_WITH_FLOATING(+)
_AP_WITH_FLOATING(-)
_AP_WITH_FLOATING(*)
_AP_WITH_FLOATING(/)

#define _AP_COMPARISON(op, orders)                                                                                     \
    _AP_BINARY(Pair::compares || Pair::is_floating) _AP_FUNCTION bool operator op(Left a, Right b) {                   \
        constexpr int width = Pair::compares_unsigned ? Pair::unsigned_width + orders : Pair::width;                   \
        constexpr bool is_signed = Pair::is_signed && !Pair::compares_unsigned;                                        \
        if constexpr (Pair::is_floating) return to_floating<double>(a) op to_floating<double>(b);                      \
        else                                                                                                           \
            return _AP_WRAP(width, is_signed, _AP_ALIGNED(a, width, Pair::fraction))                                   \
                op _AP_WRAP(width, is_signed, _AP_ALIGNED(b, width, Pair::fraction));                                  \
    }
_AP_COMPARISON(==, false)
_AP_COMPARISON(!=, false)
_AP_COMPARISON(<, true)
_AP_COMPARISON(<=, true)
_AP_COMPARISON(>, true)
_AP_COMPARISON(>=, true)

// A negative distance shifts the other way. Nothing is rounded or saturated.
template <bool Up, class Type, class Distance>
_AP_FUNCTION typename format_of<Type>::raw_type shifted(const Type &x, const Distance &distance) {
    constexpr int width = format_of<Type>::width;
    constexpr bool is_signed = format_of<Type>::is_signed;
    unsigned by = to_c_integer<unsigned>(distance);
    if constexpr (format_of<Distance>::is_signed) {
        copy_of<Type> value{raw(x)};
        return (int)by < 0 ? shifted<!Up>(value, -by) : shifted<Up>(value, by);
    } else if constexpr (Up) return _AP_WRAP(width, is_signed, shifted_up<width>(raw(x), by));
    else return shifted_down<width, is_signed>(raw(x), by);
}

// A C integer that is shifted by an ap type stays a C integer.
#define _AP_SHIFT(op, up)                                                                                              \
    _AP_BINARY(Pair::computes && format_of<Left>::is_class)                                                            \
    _AP_FUNCTION shifted_type<Left> operator op(Left a, Right b) {                                                     \
        shifted_type<Left> result{};                                                                                   \
        result.V = shifted<up>(a, b);                                                                                  \
        return result;                                                                                                 \
    }                                                                                                                  \
    _AP_BINARY(Pair::is_exact && format_of<Left>::is_class) _AP_FUNCTION Left &&operator op##=(Left &&a, Right b) {    \
        if constexpr (format_of<Left>::holds_bits) a.V = shifted<up>(a, b);                                            \
        else a = shifted<up>(a, b);                                                                                    \
        return static_cast<Left &&>(a);                                                                                \
    }
_AP_SHIFT(<<, true)
_AP_SHIFT(>>, false)

// Where `in_place` holds and the target wraps, only the target's own bits need to be computed. An integer takes the
// whole part of a fixed-point operand first.
#define _AP_ASSIGNMENT(op, in_place)                                                                                   \
    template <class Left, class Right, class To = format_of<Left>, class From = format_of<Right>,                      \
              _AP_IF(To::is_class && From::kind != kinds::other)>                                                      \
    _AP_FUNCTION Left &&operator op##=(Left &&a, Right b) {                                                            \
        if constexpr (!To::holds_bits) a = ap_uint<To::width>(a) op b;                                                 \
        else if constexpr (!To::is_fixed && From::is_fixed) a op##= b.to_ap_int();                                     \
        else if constexpr (To::wraps && From::is_exact && (in_place))                                                  \
            _AP_SET(a, (ubits<To::width>)a.V op _AP_ALIGNED(b, To::width, To::fraction));                              \
        else a.V = converted<To>(a op b);                                                                              \
        return static_cast<Left &&>(a);                                                                                \
    }
_AP_ASSIGNMENT(+, From::fraction <= To::fraction || To::rounding == AP_TRN)
_AP_ASSIGNMENT(-, From::fraction <= To::fraction)
_AP_ASSIGNMENT(&, From::fraction <= To::fraction)
_AP_ASSIGNMENT(|, From::fraction <= To::fraction)
_AP_ASSIGNMENT(^, From::fraction <= To::fraction)
_AP_ASSIGNMENT(*, From::fraction == 0 && To::fraction == 0)
_AP_ASSIGNMENT(/, false)
_AP_ASSIGNMENT(%, false)

#define _AP_UNARY template <class Type, class Format = format_of<Type>, _AP_IF(Format::holds_bits)> _AP_FUNCTION
_AP_UNARY Type &operator++(Type &x) { return x += true; }
_AP_UNARY Type &operator--(Type &x) { return x -= true; }
_AP_UNARY std::remove_cv_t<Type> operator++(Type &x, int) {
    std::remove_cv_t<Type> before = x, after = before;
    x.V = (after += true).V;
    return before;
}
_AP_UNARY std::remove_cv_t<Type> operator--(Type &x, int) {
    std::remove_cv_t<Type> before = x, after = before;
    x.V = (after -= true).V;
    return before;
}
_AP_UNARY Type operator+(Type x) { return x; }

_AP_UNARY auto operator-(Type x) {
    // An integer is subtracted from an unsigned bit, which with a sign takes two.
    constexpr int more = !Format::is_fixed && Format::is_signed && Format::width == 1 ? 2 : 1;
    number<Format::is_fixed, Format::width + more, Format::whole + more, true> result{};
    result.V = -(decltype(result.V))x.V;
    return result;
}

template <class Type, _AP_IF(format_of<Type>::kind >= kinds::range)> _AP_FUNCTION same_size<Type> operator~(Type x) {
    same_size<Type> result{};
    result.V = ~raw(x);
    return result;
}

#undef _AP_UNARY
#undef _AP_ASSIGNMENT
#undef _AP_SHIFT
#undef _AP_COMPARISON
#undef _AP_WITH_FLOATING
#undef _AP_AT_COMMON_POINT
#undef _AP_ALIGNED
#undef _AP_SET
#undef _AP_BINARY

} // namespace _ap
