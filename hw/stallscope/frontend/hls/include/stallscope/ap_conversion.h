// Rounding, overflow, and the way from and to floating point.
#pragma once

#include "ap_bits.h"

namespace _ap {

// Whether rounding adds one to what is left of x without its low `Dropped` bits.
template <ap_q_mode _Q, int Dropped, class Type> _AP_FUNCTION bool rounds_up(const Type &x) {
    constexpr int width = format_of<Type>::width;
    if constexpr (_Q == AP_TRN_ZERO) return is_negative(x) & (bool)scaled<AP_MIN(Dropped, width), 0>(x);
    else if constexpr (_Q == AP_RND) return (bool)scaled<1, 1 - Dropped>(x);
    else {
        bool half = (bool)scaled<1, 1 - Dropped>(x), more = false;
        if constexpr (Dropped > 1) more = (bool)scaled<AP_MIN(Dropped - 1, width), 0>(x);
        if constexpr (_Q == AP_RND_ZERO) return half & (more | is_negative(x));
        else if constexpr (_Q == AP_RND_INF) return half & (more | !is_negative(x));
        else if constexpr (_Q == AP_RND_CONV) return half & (more | (bool)scaled<1, -Dropped>(x));
        else return half & more;
    }
}

// What a value that does not fit becomes. `bit_above` is the lowest bit that was cut off at the top, before rounding.
template <class To> _AP_FUNCTION ubits<To::width> overflowed(ubits<To::width> wrapped, bool negative, bool bit_above) {
    using Bits = ubits<To::width>;
    constexpr int width = To::width, saturated = AP_MIN(To::saturated, width);
    constexpr Bits ones = ~(Bits)0, highest = To::is_signed ? low_ones<width>(width - 1) : ones;
    constexpr Bits lowest = (Bits)~highest | (Bits)(To::is_signed && To::overflow == AP_SAT_SYM);
    constexpr Bits kept = low_ones<width>(width - saturated);
    if constexpr (To::overflow == AP_SAT_ZERO) return 0;
    else if constexpr (To::overflow == AP_SAT || To::overflow == AP_SAT_SYM) return negative ? lowest : highest;
    else if constexpr (To::overflow == AP_WRAP_SM && saturated == 0)
        return bit_above != (bool)(wrapped >> (width - 1)) ? ~wrapped : wrapped;
    else {
        if constexpr (To::overflow == AP_WRAP_SM) {
            bool agrees = (bool)(ubits<1>)(wrapped >> (width - saturated)) == negative;
            wrapped = agrees == (saturated > 1) ? ~wrapped : wrapped;
        }
        return (wrapped & kept) | (To::is_signed & negative ? lowest & ~kept : highest & ~kept);
    }
}

template <class Float> struct layout;
template <> struct layout<float> {
    using word = unsigned;
    static constexpr int mantissa = 23, bias = 127;
};
template <> struct layout<double> {
    using word = unsigned long long;
    static constexpr int mantissa = 52, bias = 1023;
};

// A fixed-point value that rounds and overflows in `To` just as x does. It has two more bits at either end, of which
// the outer one says whether any bit from there on is set, and a sign.
template <class To, class Float> _AP_FUNCTION plain<To::width + 5, To::whole + 3, true> stand_in(Float x) {
    using Word = typename layout<Float>::word;
    constexpr int mantissa = layout<Float>::mantissa, bias = layout<Float>::bias;
    constexpr int width = To::width + 3, significant = mantissa + 1;
    Word word = __builtin_bit_cast(Word, x);
    int exponent = (int)(word >> mantissa) & (2 * bias + 1);
    ubits<significant> digits = (ubits<mantissa>)word | (ubits<significant>)(exponent != 0) << mantissa;
    int up = (exponent | (exponent == 0)) + (To::fraction + 2 - bias - mantissa);
    ubits<width + 2> magnitude =
        up >= 0 ? shifted_up<width>((ubits<width>)digits, up)
                : (ubits<width>)((ubits<width>)shifted_down<significant>(digits, -up) |
                                 (ubits<width>)(bool)(digits & low_ones<significant>(-up)));
    if constexpr (!To::wraps) magnitude |= (ubits<width + 2>)((exponent != 0) & (up + mantissa >= width)) << width;
    return {(bits<width + 2, true>)(word >> (8 * sizeof(Word) - 1) ? -magnitude : magnitude)};
}

// The bits of x in the format `To`.
template <class To, class Type> _AP_FUNCTION typename To::raw_type converted(const Type &x) {
    using From = format_of<Type>;
    constexpr int width = To::width, dropped = From::fraction - To::fraction;
    constexpr bool rounds = dropped > 0 && To::rounding != AP_TRN && (To::rounding != AP_TRN_ZERO || From::is_signed);
    constexpr int exact_width = AP_MAX(From::width - dropped, 1) + rounds;
    constexpr bool shuns_lowest = To::overflow == AP_SAT_SYM && To::is_signed && From::is_signed;
    constexpr bool fits =
        To::is_signed >= From::is_signed && exact_width + (To::is_signed > From::is_signed) + shuns_lowest <= width;

    if constexpr (From::is_floating) {
        using Float = std::conditional_t<sizeof(Type) <= sizeof(float), float, double>;
        return converted<To>(stand_in<To>((Float)x));
    } else if constexpr ((rounds || To::overflow == AP_WRAP_SM) && !__is_same(Type, copy_of<Type>)) {
        return converted<To>(copy_of<Type>{raw(x)});
    } else if constexpr ((To::wraps || fits) && !rounds) {
        return _AP_WRAP(width, To::is_signed, scaled<width, -dropped>(x));
    } else if constexpr (To::wraps || fits) {
        return _AP_WRAP(width, To::is_signed,
                        scaled<width, -dropped>(x) + (ubits<width>)rounds_up<To::rounding, dropped>(x));
    } else {
        using Exact = format<kinds::fixed, exact_width, exact_width - To::fraction, From::is_signed, To::rounding>;
        using Both = ubits<AP_MAX(exact_width, width) + (To::is_signed != From::is_signed)>;
        plain<exact_width, exact_width, From::is_signed> exact{converted<Exact>(x)};
        bool outside = (Both)_AP_WRAP(width, To::is_signed, exact.V) != (Both)exact.V, bit_above = false;
        if constexpr (shuns_lowest) outside |= (ubits<width>)exact.V == (ubits<width>)1 << (width - 1);
        if constexpr (To::overflow == AP_WRAP_SM) bit_above = (bool)scaled<1, -dropped - width>(x);
        return _AP_WRAP(width, To::is_signed,
                        outside ? overflowed<To>((ubits<width>)exact.V, is_negative(exact), bit_above)
                                : (ubits<width>)exact.V);
    }
}

// As a C integer of the given type, without the fraction.
template <class Integer, class Type> _AP_FUNCTION Integer to_c_integer(const Type &x) {
    using From = format_of<Type>;
    if constexpr (From::is_floating) return (Integer)x;
    else if constexpr (From::fraction == 0) return (Integer)raw(x);
    else return (Integer)converted<integer_format<AP_MAX(From::whole, 1), From::is_signed>>(x);
}

template <class Float> _AP_FUNCTION Float power_of_two(int exponent) {
    constexpr int bias = layout<Float>::bias;
    int biased = AP_MAX(1, AP_MIN(exponent + bias, 2 * bias));
    return __builtin_bit_cast(Float, (typename layout<Float>::word)biased << layout<Float>::mantissa);
}

// The nearest value, and of two the even one.
template <class Float, class Type> _AP_FUNCTION Float to_floating(const Type &x) {
    using From = format_of<Type>;
    if constexpr (From::is_floating) {
        return (Float)x;
    } else if constexpr (From::width <= 64 && From::fraction == 0) {
        return (Float)raw(x);
    } else if constexpr (From::width <= 64 && AP_ABS(From::fraction) < layout<Float>::bias) {
        constexpr Float unit = power_of_two<Float>(-From::fraction);
        return (Float)raw(x) * unit;
    } else {
        // The bits can be beyond the range of Float where the value is not, so only the leading 64 are converted.
        constexpr int width = AP_MAX(From::width, 65);
        copy_of<Type> value{raw(x)};
        ubits<width> magnitude = is_negative(value) ? -scaled<width, 0>(value) : scaled<width, 0>(value);
        int zeros = __builtin_clzg(magnitude | (ubits<width>)1);
        magnitude <<= zeros;
        ap_ulong leading = (ap_ulong)(magnitude >> (width - 64)) | (bool)(ubits<width - 64>)magnitude;
        int exponent = width - 64 - zeros - From::fraction;
        Float size = (Float)leading * power_of_two<Float>(exponent >> 1) * power_of_two<Float>((exponent + 1) >> 1);
        return is_negative(value) ? -size : size;
    }
}

} // namespace _ap
