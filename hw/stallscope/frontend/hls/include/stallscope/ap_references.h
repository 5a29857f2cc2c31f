// Bits, ranges and concatenations, which can be read and assigned to. Bits outside a value read as 0 and ignore writes.
#pragma once

#include "ap_text.h"

namespace _ap {

// What every sequence of bits can do. `Self` has a format and length().
template <class Self> struct readable {
#define _AP_SELF static_cast<const Self &>(*this)
    _AP_FUNCTION bool to_bool() const { return (bool)raw(_AP_SELF); }
    _AP_FUNCTION char to_char() const { return to_c_integer<char>(_AP_SELF); }
    _AP_FUNCTION signed char to_schar() const { return to_c_integer<signed char>(_AP_SELF); }
    _AP_FUNCTION unsigned char to_uchar() const { return to_c_integer<unsigned char>(_AP_SELF); }
    _AP_FUNCTION short to_short() const { return to_c_integer<short>(_AP_SELF); }
    _AP_FUNCTION unsigned short to_ushort() const { return to_c_integer<unsigned short>(_AP_SELF); }
    _AP_FUNCTION int to_int() const { return to_c_integer<int>(_AP_SELF); }
    _AP_FUNCTION unsigned to_uint() const { return to_c_integer<unsigned>(_AP_SELF); }
    _AP_FUNCTION long to_long() const { return to_c_integer<long>(_AP_SELF); }
    _AP_FUNCTION unsigned long to_ulong() const { return to_c_integer<unsigned long>(_AP_SELF); }
    _AP_FUNCTION ap_slong to_int64() const { return to_c_integer<ap_slong>(_AP_SELF); }
    _AP_FUNCTION ap_ulong to_uint64() const { return to_c_integer<ap_ulong>(_AP_SELF); }
    _AP_FUNCTION float to_float() const { return to_floating<float>(_AP_SELF); }
    _AP_FUNCTION double to_double() const { return to_floating<double>(_AP_SELF); }

    template <class String = std::string> String to_string(int radix = 2, bool with_sign = true) const {
        return spelled<String>(_AP_SELF, radix, with_sign);
    }

    _AP_FUNCTION bool and_reduce() const {
        constexpr int width = format_of<Self>::width;
        return scaled<width, 0>(_AP_SELF) == low_ones<width>(_AP_SELF.length());
    }
    _AP_FUNCTION bool or_reduce() const { return (bool)raw(_AP_SELF); }
    _AP_FUNCTION bool xor_reduce() const {
        return __builtin_popcountg(scaled<format_of<Self>::width, 0>(_AP_SELF)) & 1;
    }
    _AP_FUNCTION bool nand_reduce() const { return !and_reduce(); }
    _AP_FUNCTION bool nor_reduce() const { return !or_reduce(); }
    _AP_FUNCTION bool xnor_reduce() const { return !xor_reduce(); }

    template <class Low> _AP_FUNCTION auto concat(Low &&low) const {
        return (const_cast<Self &>(_AP_SELF), static_cast<Low &&>(low));
    }
#undef _AP_SELF
};

// `mask` says which bits change. A single bit is not read first: clang tells LLVM that it is initialized.
template <int _W, bool _S> _AP_FUNCTION void replace_bits(bits<_W, _S> &target, ubits<_W> mask, ubits<_W> given) {
    if constexpr (_W > 1) target = (bits<_W, _S>)(((ubits<_W>)target & ~mask) | (given & mask));
    else if (mask) target = _AP_WRAP(_W, _S, given);
}

template <int _W, bool _S> struct bit_reference : readable<bit_reference<_W, _S>> {
    using ap_format = format<kinds::bit>;
    bits<_W, _S> &target;
    int index;

    _AP_FUNCTION bit_reference(bits<_W, _S> &target, int index) : target(target), index(index) {}
    bit_reference(const bit_reference &) = default;

    _AP_FUNCTION ubits<1> read_bits() const { return (ubits<1>)shifted_down<_W>(target, index); }
    _AP_FUNCTION operator bool() const { return (bool)read_bits(); }
    _AP_FUNCTION bool get() const { return (bool)read_bits(); }
    _AP_FUNCTION bool operator~() const { return !read_bits(); }
    _AP_FUNCTION int length() const { return 1; }
    template <class String = std::string> String to_string() const { return get() ? "1" : "0"; }

    // Any value but 0 sets the bit.
    template <class Type, _AP_IF(format_of<Type>::kind != kinds::other)>
    _AP_FUNCTION bit_reference &operator=(Type given) {
        return *this = given != 0;
    }
    _AP_FUNCTION bit_reference &operator=(bool given) {
        replace_bits<_W, _S>(target, shifted_up<_W>(1, index), -(ubits<_W>)given);
        return *this;
    }
    _AP_FUNCTION bit_reference &operator=(const bit_reference &given) { return *this = given.get(); }
};

// If `high` is below `low`, the bits come in reverse order.
template <int _W, bool _S, bool OfFixed> struct range_reference : readable<range_reference<_W, _S, OfFixed>> {
    // That of a fixed-point value computes as a concatenation does, so a shift by a C integer has 64 bits.
    using ap_format = format<OfFixed ? kinds::concatenation : kinds::range, _W>;
    bits<_W, _S> &target;
    int high, low;

    _AP_FUNCTION range_reference(bits<_W, _S> &target, int high, int low) : target(target), high(high), low(low) {}
    range_reference(const range_reference &) = default;

    _AP_FUNCTION int length() const { return (high < low ? low - high : high - low) + 1; }
    _AP_FUNCTION ubits<_W> read_bits() const {
        ubits<_W> all = target;
        return shifted_down<_W>(high < low ? mirrored<_W>(all) : all, high < low ? _W - 1 - low : low) &
               low_ones<_W>(length());
    }
    _AP_FUNCTION operator ap_ulong() const { return (ap_ulong)read_bits(); }
    _AP_FUNCTION ap_uint<_W> get() const { return *this; }
    template <class Type> _AP_FUNCTION void set(Type given) { *this = given; }

    template <class Type, _AP_IF(format_of<Type>::kind != kinds::other)>
    _AP_FUNCTION range_reference &operator=(Type given) {
        // A range of a fixed-point value takes the bits of another one, and a range of an integer its whole part.
        if constexpr (OfFixed && format_of<Type>::is_fixed) write_bits(scaled<_W, 0>(given));
        else write_bits(converted<integer_format<_W, false>>(given));
        return *this;
    }
    _AP_FUNCTION range_reference &operator=(const range_reference &given) { return *this = given.get(); }
    _AP_FUNCTION range_reference &operator=(const char *text) { return *this = ap_uint<_W>(text); }

  private:
    _AP_FUNCTION void write_bits(ubits<_W> given) {
        replace_bits<_W, _S>(target, shifted_up<_W>(low_ones<_W>(length()), AP_MIN(high, low)),
                             high < low ? shifted_down<_W>(mirrored<_W>(given), _W - 1 - low)
                                        : shifted_up<_W>(given, low));
    }
};

// A part is a reference if it is a variable, and otherwise a copy, so that it outlives a temporary.
template <class High, class Low> struct concatenation : readable<concatenation<High, Low>> {
    static constexpr int high_width = format_of<High>::width, low_width = format_of<Low>::width;
    static constexpr int width = high_width + low_width;
    using ap_format = format<kinds::concatenation, width>;
    High high;
    Low low;

    _AP_FUNCTION concatenation(High high, Low low) : high(high), low(low) {}
    concatenation(const concatenation &) = default;

    _AP_FUNCTION int length() const { return high.length() + low.length(); }
    _AP_FUNCTION ubits<width> read_bits() const {
        if constexpr (format_of<Low>::holds_bits)
            return (ubits<width>)scaled<high_width, 0>(high) << low_width | scaled<low_width, 0>(low);
        else return shifted_up<width>(scaled<high_width, 0>(high), low.length()) | scaled<low_width, 0>(low);
    }
    _AP_FUNCTION operator ap_ulong() const { return (ap_ulong)read_bits(); }
    _AP_FUNCTION ap_uint<width> get() const { return *this; }
    template <class Type> _AP_FUNCTION void set(Type given) { *this = given; }

    template <class Type, _AP_IF(format_of<Type>::kind != kinds::other)>
    _AP_FUNCTION concatenation &operator=(Type given) {
        ubits<width> all = converted<integer_format<width, false>>(given);
        low = (ubits<low_width>)all;
        high = (ubits<high_width>)shifted_down<width>(all, low.length());
        return *this;
    }
    _AP_FUNCTION concatenation &operator=(const concatenation &given) { return *this = given.get(); }
};

template <class Type, class Format = format_of<Type>>
using part = std::conditional_t<Format::is_scalar, ap_uint<Format::width>,
                                std::conditional_t<Format::holds_bits, Type, __remove_cvref(Type)>>;

template <class Type> constexpr bool is_part = format_of<Type>::is_exact && !format_of<Type>::is_fixed;

template <class High, class Low, _AP_IF(format_of<High>::is_class && is_part<High> && is_part<Low>)>
_AP_FUNCTION concatenation<part<High>, part<Low>> operator,(High &&high, Low &&low) {
    return {high, low};
}

template <class High, class Low, _AP_IF(format_of<High>::kind == kinds::c_integer && is_part<Low>)>
_AP_FUNCTION concatenation<part<High>, part<Low>> operator,(High high, Low &&low) {
    return {high, low};
}

} // namespace _ap

template <int _W, bool _S> using ap_bit_ref = _ap::bit_reference<_W, _S>;
template <int _W, bool _S> using ap_range_ref = _ap::range_reference<_W, _S, false>;
template <int _W, int, bool _S, ap_q_mode, ap_o_mode, int> using af_bit_ref = _ap::bit_reference<_W, _S>;
template <int _W, int, bool _S, ap_q_mode, ap_o_mode, int> using af_range_ref = _ap::range_reference<_W, _S, true>;
