// Numbers from and to text. The string and stream types are template parameters, so that a design that prints nothing
// need not read their headers.
#pragma once

#include <iosfwd>

#include "ap_conversion.h"

namespace _ap {

// A text such as "-0x1.8p3" or "2.5e-1". Octal and hexadecimal digits count as bits, since their exponent does.
struct numeral {
    const char *first = nullptr;
    bool negative = false;
    int base = 10, per_character = 1;
    int characters_before_dot = 0, digits = 0;
    int point = 0; // How many digits are before it. With an exponent it can be below 0 or above `digits`.

    static constexpr int value_of(char c) {
        return c >= '0' && c <= '9' ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : 99;
    }

    constexpr numeral(const char *text, int radix) {
        while (*text == ' ') ++text;
        negative = *text == '-';
        text += negative || *text == '+';
        int letter = text[0] == '0' ? text[1] | 32 : 0;
        int named = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : letter == 'd' ? 10 : 0;
        // In hexadecimal, "0b" and "0d" are digits.
        if (named && (radix != 16 || named == 16)) radix = named, text += 2;
        if (!radix) radix = 10;
        base = radix == 10 ? 10 : 2;
        per_character = radix == 16 ? 4 : radix == 8 ? 3 : 1;
        for (first = text; value_of(*text) < radix; ++text) ++characters_before_dot;
        point = digits = characters_before_dot * per_character;
        if (*text == '.')
            while (value_of(*++text) < radix) digits += per_character;
        if ((*text | 32) == (base == 10 ? 'e' : 'p')) point += exponent(text + 1);
    }

    static constexpr int exponent(const char *text) {
        int sign = *text == '-' ? -1 : 1, size = 0;
        for (text += *text == '-' || *text == '+'; value_of(*text) < 10 && size < 100000; ++text)
            size = 10 * size + value_of(*text);
        return sign * size;
    }

    constexpr unsigned digit(int index) const {
        if (index < 0 || index >= digits) return 0;
        int place = index / per_character, value = value_of(first[place + (place >= characters_before_dot)]);
        return base == 10 ? value : value >> (per_character - 1 - index % per_character) & 1;
    }
};

// A radix of 0 is taken from the prefix. The intermediate value is made like the one of `stand_in`.
template <class To> constexpr typename To::raw_type parsed(const char *text, int radix) {
    constexpr int before = AP_MAX(To::whole, 0) + 1, after = AP_MAX(To::fraction, 0) + 2, width = before + after + 2;
    numeral given(text, radix);
    ubits<before + 4> whole = 0;
    bool large = false, inexact = false;
    for (int index = 0; index < given.point; ++index) {
        whole = whole * (ubits<4>)given.base + (ubits<4>)given.digit(index);
        large |= (bool)(whole >> before);
        whole = (ubits<before>)whole;
    }
    ubits<after + 4> fraction = 0;
    for (int index = given.digits - 1; index >= given.point; --index) {
        fraction |= (ubits<after + 4>)given.digit(index) << after;
        inexact |= (bool)(fraction % (ubits<4>)given.base);
        fraction /= (ubits<4>)given.base;
    }
    using Bits = ubits<width>;
    Bits magnitude = (Bits)large << (before + after) | (Bits)whole << after | (Bits)fraction | (Bits)inexact;
    return converted<To>(plain<width, before + 2, true>{(bits<width, true>)(given.negative ? -magnitude : magnitude)});
}

// Every digit, after a prefix for the radix. Without `with_sign` a negative value shows its two's complement.
template <class String, class Type> String spelled(const Type &x, int radix, bool with_sign) {
    using From = format_of<Type>;
    constexpr int before = AP_MAX(From::whole, 1), after = AP_MAX(From::fraction, 1), width = before + after;
    // AMD's changes case above 64 bits.
    const char *digits = before > 64 && !From::is_fixed ? "0123456789ABCDEF" : "0123456789abcdef";
    bool minus = (with_sign ? radix != 2 : radix == 10 && !From::is_fixed) && is_negative(x);
    ubits<width> magnitude = scaled<width, after - From::fraction>(x);
    if (minus) magnitude = -magnitude;

    String text;
    ubits<before + 5> whole = (ubits<before>)(magnitude >> after);
    // AMD's shows the sign of a fixed-point value twice, or not at all if it has no bit before the point.
    if (From::is_fixed && !minus && is_negative(x)) whole = From::whole > 0 ? whole | (decltype(whole))1 << before : 0;
    do text.insert(text.begin(), digits[(int)(whole % (ubits<5>)radix)]);
    while (whole /= (ubits<5>)radix);
    // A leading zero keeps a value from reading as negative.
    bool has_room = (int)text.size() * __builtin_ctz(radix) < before + From::is_fixed;
    if (radix != 10 && has_room && text[0] >= digits[radix / 2] && (!minus || From::is_fixed)) text.insert(0, "0");
    text.insert(0, radix == 2 ? "0b" : radix == 8 ? "0o" : radix == 16 ? "0x" : "");
    if (minus) text.insert(0, "-");

    ubits<after + 5> fraction = (ubits<after>)magnitude;
    if (!fraction) return text;
    text += '.';
    // In a radix that is a power of two, zeros at the end are shown too.
    for (int left = after; radix == 10 ? (bool)fraction : left > 0; left -= __builtin_ctz(radix)) {
        fraction *= (ubits<5>)radix;
        text += digits[(int)(fraction >> after)];
        fraction = (ubits<after>)fraction;
    }
    return radix == 16 ? text + "p0" : text;
}

// Like printf's %g, but a tie rounds away from zero, and a whole number that needs no rounding is written out.
template <class String> String shortened(const String &exact, int precision) {
    bool minus = exact[0] == '-';
    String digits = exact.substr(minus), text = minus ? "-" : "";
    int point = (int)AP_MIN(digits.find('.'), digits.size());
    digits.erase(point, 1);
    int zeros = (int)digits.find_first_not_of('0');
    if (zeros < 0) return "0";
    digits.erase(digits.find_last_not_of('0') + 1).erase(0, zeros);
    point -= zeros;

    bool rounded = (int)digits.size() > precision;
    if (rounded) {
        bool carry = digits[precision] >= '5';
        digits.erase(precision);
        digits.erase(digits.find_last_not_of(carry ? '9' : '0') + 1);
        if (digits.empty()) digits = "1", ++point;
        else digits.back() += carry;
    }
    int count = (int)digits.size();
    if (point <= -4 || (rounded && point > precision)) {
        String exponent = spelled<String>(AP_ABS(point - 1), 10, false);
        text += count > 1 ? digits.insert(1, ".") : digits;
        return text + (point > 0 ? "e+" : "e-") + (exponent.size() < 2 ? "0" : "") + exponent;
    }
    if (point <= 0) return text + "0." + String(-point, '0') + digits;
    return text + (point >= count ? digits + String(point - count, '0') : digits.insert(point, "."));
}

template <class Stream> int radix_of(const Stream &stream) {
    return stream.flags() & Stream::hex ? 16 : stream.flags() & Stream::oct ? 8 : 10;
}

template <class Traits, class Type, _AP_IF(format_of<Type>::is_class)>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out, const Type &x) {
    using String = std::basic_string<char, Traits>;
    if constexpr (format_of<Type>::kind == kinds::bit) return out << (bool)x;
    else if constexpr (!format_of<Type>::is_fixed) return out << spelled<String>(x, radix_of(out), true);
    else return out << shortened(spelled<String>(x, 10, true), AP_MAX((int)out.precision(), 1));
}

template <class Traits, class Type, _AP_IF(format_of<Type>::is_class)>
std::basic_istream<char, Traits> &operator>>(std::basic_istream<char, Traits> &in, Type &&x) {
    std::conditional_t<format_of<Type>::is_fixed, double, std::basic_string<char, Traits>> given{};
    if (!(in >> given)) return in;
    if constexpr (format_of<Type>::is_fixed) x = given;
    else x = parsed<integer_format<format_of<Type>::width, false>>(given.c_str(), radix_of(in));
    return in;
}

} // namespace _ap
