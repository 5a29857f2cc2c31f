// The classes that users name. They are trivial, and laid out like their member V.
#pragma once

#include "ap_references.h"

namespace _ap {

template <class Left, class Right> struct pairing;

// The bits of an integer or of a fixed-point value.
template <int _W, bool _S, bool Fixed> struct storage {
    static_assert(_W > 0, "stallscope: an ap type needs a width of at least 1");
    static constexpr int width = _W;
    enum : bool { sign_flag = _S };
    bits<_W, _S> V;

    _AP_FUNCTION int length() const volatile { return _W; }
    _AP_FUNCTION bool iszero() const { return !V; }
    _AP_FUNCTION bool is_zero() const { return !V; }
    _AP_FUNCTION bool operator!() const { return !V; }
    _AP_FUNCTION bool sign() const { return is_negative(V); }
    _AP_FUNCTION bool is_neg() const { return is_negative(V); }
    _AP_FUNCTION int countLeadingZeros() const { return __builtin_clzg((ubits<_W>)V, _W); }

    // A range of a constant has the same type as any other, because libraries take it by that name.
    _AP_FUNCTION range_reference<_W, _S, Fixed> range(int high = _W - 1, int low = 0) const {
        return {const_cast<bits<_W, _S> &>(V), high, low};
    }
    _AP_FUNCTION range_reference<_W, _S, Fixed> operator()(int high, int low) const {
        return {const_cast<bits<_W, _S> &>(V), high, low};
    }

    // With a parameter of one type, the built-in index[pointer] would be as good a match for some indices.
    template <class Index> _AP_FUNCTION bit_reference<_W, _S> operator[](Index index) { return {V, (int)index}; }
    template <class Index> _AP_FUNCTION bool operator[](Index index) const { return test((int)index); }
    _AP_FUNCTION bit_reference<_W, _S> bit(int index) { return {V, index}; }
    _AP_FUNCTION bool bit(int index) const { return test(index); }
    _AP_FUNCTION bool test(int index) const { return (bool)(ubits<1>)shifted_down<_W>(V, index); }
    _AP_FUNCTION void set(int index, bool value = true) { bit(index) = value; }
    _AP_FUNCTION void set_bit(int index, bool value) { bit(index) = value; }
    _AP_FUNCTION void clear(int index) { bit(index) = false; }
    _AP_FUNCTION void invert(int index) { V ^= _AP_WRAP(_W, _S, shifted_up<_W>(1, index)); }
    _AP_FUNCTION void b_not() { V = ~V; }
};

template <int _W, bool _S, bool Fixed> constexpr int storage<_W, _S, Fixed>::width;

} // namespace _ap

// Scalars go by value, since a reference to a static constant needs a definition that users do not write. The
// assignments are templates so that the implicit, trivial ones remain.
#define _AP_CONSTRUCTORS(Name, Holder, ...)                                                                            \
    Name() = default;                                                                                                  \
    template <class Type, _AP_IF(_ap::format_of<Type>::is_scalar)>                                                     \
    _AP_FUNCTION Name(Type x) : Holder{__VA_ARGS__} {}                                                                 \
    template <class Type, _AP_IF(_ap::format_of<Type>::is_class)>                                                      \
    _AP_FUNCTION Name(const Type &x) : Holder{__VA_ARGS__} {}                                                          \
    template <class = void> _AP_FUNCTION void operator=(Name x) volatile { this->V = x.V; }                            \
    template <class = void> _AP_FUNCTION Name &operator=(const volatile Name &x) {                                     \
        this->V = x.V;                                                                                                 \
        return *this;                                                                                                  \
    }

template <int _W, bool _S> struct ap_int_base : _ap::storage<_W, _S, false>, _ap::readable<ap_int_base<_W, _S>> {
    using Base = _ap::storage<_W, _S, false>;
    using ap_format = _ap::integer_format<_W, _S>;
    using RetType = std::conditional_t<_S, ap_slong, ap_ulong>;
    template <int _W2, bool _S2> using RType = _ap::pairing<ap_format, _ap::integer_format<_W2, _S2>>;
    using Base::V;

    _AP_CONSTRUCTORS(ap_int_base, Base, _ap::converted<ap_format>(x))
    _AP_FUNCTION ap_int_base(const char *text, int radix = 0) : Base{_ap::parsed<ap_format>(text, radix)} {}

    // A single conversion, so that a value can be an index, a condition or what a switch tests.
    _AP_FUNCTION operator RetType() const { return (RetType)V; }

    _AP_FUNCTION bool get_bit(int index) const { return this->test(index); }
    _AP_FUNCTION ap_int_base &get() { return *this; }
    _AP_FUNCTION ap_int_base read() const volatile { return *this; }
    _AP_FUNCTION void write(ap_int_base x) volatile { V = x.V; }

    _AP_FUNCTION ap_int_base &reverse() {
        V = _AP_WRAP(_W, _S, _ap::mirrored<_W>(V));
        return *this;
    }
    _AP_FUNCTION ap_int_base &rrotate(int by) { return lrotate(_W - by); }
    _AP_FUNCTION ap_int_base &lrotate(int by) {
        _ap::ubits<_W> all = V;
        V = _AP_WRAP(_W, _S, _ap::shifted_up<_W>(all, by) | _ap::shifted_down<_W>(all, _W - by));
        return *this;
    }
};

template <int _W, int _I, bool _S, ap_q_mode _Q, ap_o_mode _O, int _N>
struct ap_fixed_base : _ap::storage<_W, _S, true>, _ap::readable<ap_fixed_base<_W, _I, _S, _Q, _O, _N>> {
    static_assert(_S || _O != AP_WRAP_SM, "stallscope: AP_WRAP_SM needs a sign: use ap_fixed, or another mode");
    using Base = _ap::storage<_W, _S, true>;
    using ap_format = _ap::format<_ap::kinds::fixed, _W, _I, _S, _Q, _O, _N>;
    template <int _W2, int _I2, bool _S2>
    using RType = _ap::pairing<ap_format, _ap::format<_ap::kinds::fixed, _W2, _I2, _S2>>;
    using Base::V;
    static constexpr int iwidth = _I;
    static constexpr ap_q_mode qmode = _Q;
    static constexpr ap_o_mode omode = _O;

    _AP_CONSTRUCTORS(ap_fixed_base, Base, _ap::converted<ap_format>(x))
    _AP_FUNCTION ap_fixed_base(const char *text, int radix = 0) : Base{_ap::parsed<ap_format>(text, radix)} {}

    _AP_FUNCTION operator bool() const { return (bool)V; }
    _AP_FUNCTION operator char() const { return _ap::to_c_integer<char>(*this); }
    _AP_FUNCTION operator signed char() const { return _ap::to_c_integer<signed char>(*this); }
    _AP_FUNCTION operator unsigned char() const { return _ap::to_c_integer<unsigned char>(*this); }
    _AP_FUNCTION operator short() const { return _ap::to_c_integer<short>(*this); }
    _AP_FUNCTION operator unsigned short() const { return _ap::to_c_integer<unsigned short>(*this); }
    _AP_FUNCTION operator int() const { return _ap::to_c_integer<int>(*this); }
    _AP_FUNCTION operator unsigned() const { return _ap::to_c_integer<unsigned>(*this); }
    _AP_FUNCTION operator long() const { return _ap::to_c_integer<long>(*this); }
    _AP_FUNCTION operator unsigned long() const { return _ap::to_c_integer<unsigned long>(*this); }
    _AP_FUNCTION operator ap_slong() const { return _ap::to_c_integer<ap_slong>(*this); }
    _AP_FUNCTION operator ap_ulong() const { return _ap::to_c_integer<ap_ulong>(*this); }
    _AP_FUNCTION operator float() const { return _ap::to_floating<float>(*this); }
    _AP_FUNCTION operator double() const { return _ap::to_floating<double>(*this); }
    _AP_FUNCTION operator long double() const { return _ap::to_floating<double>(*this); }

    _AP_FUNCTION _ap::integer<AP_MAX(_I, 1), _S> to_ap_int_base(bool toward_zero = true) const {
        using Whole = _ap::integer<AP_MAX(_I, 1), _S>;
        ap_fixed_base value = *this;
        return toward_zero ? Whole(value) : Whole(_ap::scaled<AP_MAX(_I, 1), _I - _W>(value));
    }
    _AP_FUNCTION _ap::integer<AP_MAX(_I, 1), _S> to_ap_int() const { return *this; }

    // Here the index counts from the point.
    _AP_FUNCTION bool get_bit(int index) const { return this->test(index + _W - _I); }
    _AP_FUNCTION ap_ulong bits_to_uint64() const { return (ap_ulong)(_ap::ubits<_W>)V; }
    _AP_FUNCTION ap_fixed_base &setBits(ap_ulong given) {
        V = _AP_WRAP(_W, _S, given);
        return *this;
    }
    static _AP_FUNCTION ap_fixed_base bitsToFixed(ap_ulong given) { return ap_fixed_base().setBits(given); }

    template <int By> _AP_FUNCTION _ap::fixed<_W, _I + By, _S> lshift() const { return _ap::plain<_W, _I + By, _S>{V}; }
    template <int By> _AP_FUNCTION _ap::fixed<_W, _I - By, _S> rshift() const { return lshift<-By>(); }

    _AP_FUNCTION int wl() const { return _W; }
    _AP_FUNCTION int iwl() const { return _I; }
    _AP_FUNCTION ap_q_mode q_mode() const { return _Q; }
    _AP_FUNCTION ap_o_mode o_mode() const { return _O; }
    _AP_FUNCTION int n_bits() const { return _N; }
};

#define _AP_DEFINE_CONSTANT(Type, name)                                                                                \
    template <int _W, int _I, bool _S, ap_q_mode _Q, ap_o_mode _O, int _N>                                             \
    constexpr Type ap_fixed_base<_W, _I, _S, _Q, _O, _N>::name;
_AP_DEFINE_CONSTANT(int, iwidth)
_AP_DEFINE_CONSTANT(ap_q_mode, qmode)
_AP_DEFINE_CONSTANT(ap_o_mode, omode)
#undef _AP_DEFINE_CONSTANT

#define _AP_DERIVED(Name, ...)                                                                                         \
    struct Name : __VA_ARGS__ {                                                                                        \
        using Base = __VA_ARGS__;                                                                                      \
        _AP_CONSTRUCTORS(Name, Base, x)                                                                                \
        _AP_FUNCTION Name(const char *text, int radix = 0) : Base(text, radix) {}                                      \
    }

template <int _W> _AP_DERIVED(ap_int, ap_int_base<_W, true>);
template <int _W> _AP_DERIVED(ap_uint, ap_int_base<_W, false>);
template <int _W, int _I, ap_q_mode _Q, ap_o_mode _O, int _N>
_AP_DERIVED(ap_fixed, ap_fixed_base<_W, _I, true, _Q, _O, _N>);
template <int _W, int _I, ap_q_mode _Q, ap_o_mode _O, int _N>
_AP_DERIVED(ap_ufixed, ap_fixed_base<_W, _I, false, _Q, _O, _N>);

#undef _AP_DERIVED
#undef _AP_CONSTRUCTORS
