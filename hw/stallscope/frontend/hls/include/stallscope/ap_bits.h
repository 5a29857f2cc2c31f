// What all the ap types are made of: a format, and bits.
//
// Template parameters are _W (width), _I (bits before the point), _S (signed), _Q (rounding), _O (overflow) and _N
// (saturated bits). They have reserved names because users define macros such as N and W.
//
// clang extends a _BitInt at each store and truncates it at each load, and SROA leaves both behind. So the common paths
// have no variable or parameter that is a _BitInt: they take objects and return bits. A function that returns bits has
// one return statement, or SROA would leave its result in memory. An operand is read once, since it may be in a RAM.
#pragma once

#include <type_traits>

enum ap_q_mode { AP_RND, AP_RND_ZERO, AP_RND_MIN_INF, AP_RND_INF, AP_RND_CONV, AP_TRN, AP_TRN_ZERO };
enum ap_o_mode { AP_SAT, AP_SAT_ZERO, AP_SAT_SYM, AP_WRAP, AP_WRAP_SM };
enum BaseMode { AP_BIN = 2, AP_OCT = 8, AP_DEC = 10, AP_HEX = 16 };

typedef long long ap_slong;
typedef unsigned long long ap_ulong;

// It limits nothing here.
#ifndef AP_INT_MAX_W
#define AP_INT_MAX_W 1024
#endif

#define AP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define AP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define AP_ABS(a) ((a) >= 0 ? (a) : -(a))

// Without debug information of its own, inlined code gets the line of the user's expression. Linux's calling convention
// passes many widths, and references to bits, through memory or in halves. That of Windows leaves no trace after SROA.
#if defined(__SYNTHESIS__) && defined(__x86_64__)
#define _AP_FUNCTION __attribute__((nodebug, ms_abi)) constexpr
#else
#define _AP_FUNCTION __attribute__((nodebug)) constexpr
#endif
#define _AP_IF(...) std::enable_if_t<(__VA_ARGS__), int> = 0

template <int _W, bool _S> struct ap_int_base;
template <int _W> struct ap_int;
template <int _W> struct ap_uint;
template <int _W, int _I, bool _S = true, ap_q_mode _Q = AP_TRN, ap_o_mode _O = AP_WRAP, int _N = 0>
struct ap_fixed_base;
template <int _W, int _I, ap_q_mode _Q = AP_TRN, ap_o_mode _O = AP_WRAP, int _N = 0> struct ap_fixed;
template <int _W, int _I, ap_q_mode _Q = AP_TRN, ap_o_mode _O = AP_WRAP, int _N = 0> struct ap_ufixed;

namespace _ap {

template <int _W> using ubits = unsigned _BitInt(_W);
// clang has no signed _BitInt(1). Two bits hold its 0 or -1.
template <int _W, bool _S> using bits = std::conditional_t<_S, _BitInt(_W < 2 ? 2 : _W), ubits<_W>>;

// The low bits of a value. clang emits only the arm that applies.
#define _AP_WRAP(width, is_signed, ...)                                                                                \
    ((width) == 1 && (is_signed) ? (_ap::bits<width, is_signed>)-(_BitInt(2))(_ap::ubits<1>)(__VA_ARGS__)              \
                                 : (_ap::bits<width, is_signed>)(__VA_ARGS__))

enum class kinds { other, floating, c_integer, bit, concatenation, range, integer, fixed };

template <kinds Kind, int _W = 1, int _I = _W, bool _S = false, ap_q_mode _Q = AP_TRN, ap_o_mode _O = AP_WRAP,
          int _N = 0>
struct format {
    static constexpr kinds kind = Kind;
    static constexpr int width = _W, whole = _I, fraction = _W - _I, saturated = _N;
    static constexpr bool is_signed = _S;
    static constexpr ap_q_mode rounding = _Q;
    static constexpr ap_o_mode overflow = _O;
    static constexpr bool wraps = _O == AP_WRAP && _N == 0;

    static constexpr bool is_floating = Kind == kinds::floating, is_fixed = Kind == kinds::fixed;
    static constexpr bool is_scalar = is_floating || Kind == kinds::c_integer;
    static constexpr bool is_exact = Kind >= kinds::c_integer;
    static constexpr bool is_class = Kind >= kinds::bit;
    static constexpr bool holds_bits = Kind >= kinds::integer;
    using raw_type = bits<_W, _S>;
};

// As in C, a conversion to an integer drops the fraction.
template <int _W, bool _S> using integer_format = format<kinds::integer, _W, _W, _S, AP_TRN_ZERO>;

template <class Type, class = void> struct described {
    using type = format<std::is_floating_point<Type>::value ? kinds::floating : kinds::other>;
};
template <class Type> struct described<Type, decltype(void(sizeof(typename Type::ap_format)))> {
    using type = typename Type::ap_format;
};
template <class Type> struct described<Type, std::enable_if_t<std::is_integral<Type>::value>> {
    static constexpr int width = std::is_same<Type, bool>::value ? 1 : 8 * sizeof(Type);
    using type = format<kinds::c_integer, width, width, std::is_signed<Type>::value>;
};
template <class Type>
struct described<Type, std::enable_if_t<std::is_enum<Type>::value && std::is_convertible<Type, int>::value>>
    : described<decltype(+Type())> {};

// The member V is an operand too. Whether the library calls a _BitInt integral depends on its version.
template <class Type> struct described_or_raw : described<Type> {};
template <int _W> struct described_or_raw<_BitInt(_W)> {
    using type = format<kinds::c_integer, _W, _W, true>;
};
template <int _W> struct described_or_raw<unsigned _BitInt(_W)> {
    using type = format<kinds::c_integer, _W, _W, false>;
};

template <class Type> using format_of = typename described_or_raw<__remove_cvref(Type)>::type;

// An intermediate value, which is cheaper to instantiate than an ap_fixed.
template <int _W, int _I, bool _S> struct plain {
    using ap_format = format<kinds::fixed, _W, _I, _S>;
    bits<_W, _S> V;
};

template <class Type, class Format = format_of<Type>>
using copy_of = plain<Format::width, Format::whole, Format::is_signed>;

template <int _W, bool _S> using integer = std::conditional_t<_S, ap_int<_W>, ap_uint<_W>>;
template <int _W, int _I, bool _S> using fixed = std::conditional_t<_S, ap_fixed<_W, _I>, ap_ufixed<_W, _I>>;
template <bool Fixed, int _W, int _I, bool _S>
using number = std::conditional_t<Fixed, fixed<_W, _I, _S>, integer<_W, _S>>;

template <class Type> _AP_FUNCTION typename format_of<Type>::raw_type raw(const Type &x) {
    if constexpr (format_of<Type>::holds_bits) return x.V;
    else if constexpr (format_of<Type>::is_class) return x.read_bits();
    else return (typename format_of<Type>::raw_type)x;
}

// The low _W bits of floor(raw(x) * 2^Shift).
template <int _W, int Shift, class Type> _AP_FUNCTION ubits<_W> scaled(const Type &x) {
    using From = format_of<Type>;
    if constexpr (Shift >= _W || (-Shift >= From::width && !From::is_signed)) return 0;
    else if constexpr (Shift > 0) return (ubits<_W>)raw(x) << Shift;
    else if constexpr (Shift == 0) return (ubits<_W>)raw(x);
    else return (ubits<_W>)(raw(x) >> AP_MIN(-Shift, From::width - 1));
}

template <class Type> _AP_FUNCTION bool is_negative(const Type &x) {
    if constexpr (format_of<Type>::is_signed) return raw(x) < (typename format_of<Type>::raw_type)0;
    else return false;
}

// LLVM's shifts give poison from the width on. These do not.
template <int _W> _AP_FUNCTION ubits<_W> shifted_up(ubits<_W> x, unsigned by) {
    return by < _W ? x << by : (ubits<_W>)0;
}

template <int _W, bool _S = false> _AP_FUNCTION bits<_W, _S> shifted_down(bits<_W, _S> x, unsigned by) {
    if constexpr (_S) return x >> (by < _W ? by : _W - 1);
    else return by < _W ? x >> by : (ubits<_W>)0;
}

template <int _W> _AP_FUNCTION ubits<_W> low_ones(unsigned count) { return ~shifted_up<_W>(~(ubits<_W>)0, count); }

template <int _W> _AP_FUNCTION ubits<_W> mirrored(ubits<_W> x) {
    if constexpr (_W == 1) return x;
    else return __builtin_elementwise_bitreverse(x);
}

} // namespace _ap
