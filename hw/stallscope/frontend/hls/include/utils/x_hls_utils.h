// hls::numeric_limits, which knows the ap types too.
#pragma once

#include <limits>

#include "../ap_fixed.h"

namespace hls {

template <class Type, bool = _ap::format_of<Type>::holds_bits> struct numeric_limits : std::numeric_limits<Type> {};

template <class Type> struct numeric_limits<Type, true> {
    static Type min() { return with_bits(is_signed ? sign() : 0); }
    static Type max() { return with_bits(is_signed ? ~sign() : ~Bits(0)); }
    static Type epsilon() { return with_bits(_ap::format_of<Type>::is_fixed); }

private:
    static constexpr bool is_signed = _ap::format_of<Type>::is_signed;
    using Bits = _ap::ubits<Type::width>;

    static Bits sign() { return Bits(1) << (Type::width - 1); }
    static Type with_bits(Bits bits) {
        Type value;
        value.V = _AP_WRAP(Type::width, is_signed, bits);
        return value;
    }
};

} // namespace hls
