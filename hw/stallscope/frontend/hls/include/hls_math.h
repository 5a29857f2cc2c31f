// Mathematics in the namespace hls. For float and double these are the C library's own functions, so that a call is not
// ambiguous after `using namespace hls`. For ap types the inexact ones go through floating point, and so their last
// bits can differ from those of AMD's fixed-point algorithms.
#pragma once

#include <cmath>
#include <math.h>

#include "ap_int.h"

namespace _ap {

// A float is enough if it has some bits to spare.
template <class Type> using floating_for = std::conditional_t<(format_of<Type>::width <= 18), float, double>;

template <class Type> _AP_FUNCTION floating_for<Type> floating(const Type &x) {
    return to_floating<floating_for<Type>>(x);
}

template <ap_q_mode _Q, class Type> _AP_FUNCTION auto rounded_to_whole(const Type &x) {
    constexpr int width = AP_MAX(format_of<Type>::whole, 1) + 1;
    return ap_fixed_base<width, width, format_of<Type>::is_signed, _Q>(x);
}

template <class Type, int Fraction = AP_MAX(format_of<Type>::fraction, 0)> using sine = ap_fixed<Fraction + 2, 2>;

} // namespace _ap

#define _HLS_FOR_AP template <class Type, _AP_IF(_ap::format_of<Type>::holds_bits)> _AP_FUNCTION
#define _HLS_FROM_C(name)                                                                                              \
    using ::name;                                                                                                      \
    using ::name##f;
#define _HLS_UNARY(name)                                                                                               \
    _HLS_FROM_C(name) _HLS_FOR_AP Type name(Type x) { return ::name(_ap::floating(x)); }
#define _HLS_BINARY(name)                                                                                              \
    _HLS_FROM_C(name) _HLS_FOR_AP Type name(Type x, Type y) { return ::name(_ap::floating(x), _ap::floating(y)); }
#define _HLS_ROUNDING(name, mode)                                                                                      \
    _HLS_FROM_C(name) _HLS_FOR_AP Type name(Type x) { return _ap::rounded_to_whole<mode>(x); }

// The C library lacks these.
#define _HLS_DERIVED(name, Result, ...)                                                                                \
    __attribute__((nodebug)) inline double name(double x) { return __VA_ARGS__; }                                      \
    __attribute__((nodebug)) inline float name(float x) { return __VA_ARGS__; }                                        \
    __attribute__((nodebug)) inline float name##f(float x) { return __VA_ARGS__; }                                     \
    _HLS_FOR_AP Result name(Type x) { return hls::name(_ap::floating(x)); }

// For C's types they are not templates, and so win over those of std where both are visible.
#define _HLS_EXTREMES(Type, ...)                                                                                       \
    __VA_ARGS__ Type min(Type x, Type y) { return y < x ? y : x; }                                                     \
    __VA_ARGS__ Type max(Type x, Type y) { return x < y ? y : x; }

namespace hls {

_HLS_UNARY(sqrt) _HLS_UNARY(cbrt) _HLS_UNARY(erf) _HLS_UNARY(erfc) _HLS_UNARY(lgamma) _HLS_UNARY(tgamma)
_HLS_UNARY(exp) _HLS_UNARY(exp2) _HLS_UNARY(expm1)
_HLS_UNARY(log) _HLS_UNARY(log2) _HLS_UNARY(log10) _HLS_UNARY(log1p) _HLS_UNARY(logb)
_HLS_UNARY(tan) _HLS_UNARY(asin) _HLS_UNARY(acos) _HLS_UNARY(atan)
_HLS_UNARY(sinh) _HLS_UNARY(cosh) _HLS_UNARY(tanh) _HLS_UNARY(asinh) _HLS_UNARY(acosh) _HLS_UNARY(atanh)
_HLS_BINARY(pow) _HLS_BINARY(atan2) _HLS_BINARY(hypot) _HLS_BINARY(fmod) _HLS_BINARY(remainder)

_HLS_FROM_C(frexp) _HLS_FROM_C(ldexp) _HLS_FROM_C(modf) _HLS_FROM_C(scalbn) _HLS_FROM_C(ilogb) _HLS_FROM_C(fma)
_HLS_FROM_C(lrint) _HLS_FROM_C(llrint) _HLS_FROM_C(lround) _HLS_FROM_C(llround)
_HLS_FROM_C(nextafter) _HLS_FROM_C(remquo)
using std::fpclassify;
using std::isfinite;
using std::isinf;
using std::isnan;
using std::isnormal;

_HLS_FROM_C(sin) _HLS_FOR_AP _ap::sine<Type> sin(Type x) { return ::sin(_ap::floating(x)); }
_HLS_FROM_C(cos) _HLS_FOR_AP _ap::sine<Type> cos(Type x) { return ::cos(_ap::floating(x)); }
_HLS_DERIVED(sinpi, _ap::sine<Type>, ::sin(x * (decltype(x))M_PI))
_HLS_DERIVED(cospi, _ap::sine<Type>, ::cos(x * (decltype(x))M_PI))
_HLS_DERIVED(exp10, Type, ::pow((decltype(x))10, x))
_HLS_DERIVED(rsqrt, Type, 1 / ::sqrt(x))
_HLS_DERIVED(recip, Type, 1 / x)
template <class Type> _AP_FUNCTION Type powr(Type x, Type y) { return hls::pow(x, y); }
template <class Type> _AP_FUNCTION Type pown(Type x, int n) { return ::pow((double)x, (double)n); }
template <class Type> _AP_FUNCTION Type divide(Type x, Type y) { return x / y; }

template <class Type, class Result> _AP_FUNCTION void sincos(Type x, Result *sine, Result *cosine) {
    *sine = hls::sin(x);
    *cosine = hls::cos(x);
}
__attribute__((nodebug)) inline void sincosf(float x, float *sine, float *cosine) { hls::sincos(x, sine, cosine); }

_HLS_ROUNDING(floor, AP_TRN) _HLS_ROUNDING(trunc, AP_TRN_ZERO) _HLS_ROUNDING(round, AP_RND_INF)
_HLS_ROUNDING(rint, AP_RND_CONV) _HLS_ROUNDING(nearbyint, AP_RND_CONV)
_HLS_FROM_C(ceil) _HLS_FOR_AP Type ceil(Type x) { return -_ap::rounded_to_whole<AP_TRN>(-x); }

_HLS_EXTREMES(float, _AP_FUNCTION) _HLS_EXTREMES(double, _AP_FUNCTION)
_HLS_EXTREMES(int, _AP_FUNCTION) _HLS_EXTREMES(unsigned, _AP_FUNCTION)
_HLS_EXTREMES(long, _AP_FUNCTION) _HLS_EXTREMES(unsigned long, _AP_FUNCTION)
_HLS_EXTREMES(long long, _AP_FUNCTION) _HLS_EXTREMES(unsigned long long, _AP_FUNCTION)
_HLS_EXTREMES(Type, _HLS_FOR_AP)
_HLS_FROM_C(fmin) _HLS_FOR_AP Type fmin(Type x, Type y) { return hls::min(x, y); }
_HLS_FROM_C(fmax) _HLS_FOR_AP Type fmax(Type x, Type y) { return hls::max(x, y); }
_HLS_FROM_C(fdim) _HLS_FOR_AP Type fdim(Type x, Type y) { return x > y ? Type(x - y) : Type(0); }

using ::abs;
using std::signbit;
_HLS_FOR_AP Type abs(Type x) { return x.is_neg() ? Type(-x) : x; }
_HLS_FOR_AP bool signbit(Type x) { return x.is_neg(); }
_HLS_FROM_C(fabs) _HLS_FOR_AP Type fabs(Type x) { return hls::abs(x); }
_HLS_FROM_C(copysign) _HLS_FOR_AP Type copysign(Type x, Type y) { return x.is_neg() != y.is_neg() ? Type(-x) : x; }

} // namespace hls

#undef _HLS_EXTREMES
#undef _HLS_DERIVED
#undef _HLS_ROUNDING
#undef _HLS_BINARY
#undef _HLS_UNARY
#undef _HLS_FROM_C
#undef _HLS_FOR_AP
