// hls::vector: an array of fixed length whose operators work on all elements at once.
#pragma once

#include <stddef.h>

#include "stallscope/ap_indices.h"

#define _HLS_NO_LINES __attribute__((nodebug))

namespace hls {

template <class Element, size_t Length> class vector {
    static_assert(Length > 0, "stallscope: an hls::vector needs at least one element");
    static constexpr size_t bytes = sizeof(Element) * Length;
    using all = _ap::indices_below<Length>;

  public:
    using value_type = Element;
    using size_type = size_t;
    using reference = Element &;
    using const_reference = const Element &;
    using iterator = Element *;
    using const_iterator = const Element *;

    // To the largest power of two that adds no padding.
    alignas(bytes & -bytes) Element data[Length];

    vector() = default;

    // Every element gets the value.
    template <class Value, _AP_IF(std::is_convertible<Value, Element>::value)>
    _AP_FUNCTION vector(Value value) : vector(all(), repeated{static_cast<Element>(value)}) {}

    // A std::initializer_list would keep the values in memory.
    template <class... Rest, _AP_IF(Length > 1 && sizeof...(Rest) == Length - 1)>
    _AP_FUNCTION vector(Element first, Rest... rest) : data{first, static_cast<Element>(rest)...} {}

    // The function gives the element for an index.
    template <class Function, class = decltype(Element((*(Function *)nullptr)(size_t()))),
              _AP_IF(!std::is_convertible<Function, Element>::value)>
    _AP_FUNCTION explicit vector(Function function) : vector(all(), function) {}

    static _AP_FUNCTION vector iota(Element first = Element()) {
        return vector(all(), [&](size_t index) _HLS_NO_LINES { return first + Element(index); });
    }

    _AP_FUNCTION Element &operator[](size_t index) { return data[index]; }
    _AP_FUNCTION const Element &operator[](size_t index) const { return data[index]; }
    static _AP_FUNCTION size_t size() { return Length; }
    _AP_FUNCTION Element *begin() { return data; }
    _AP_FUNCTION Element *end() { return data + Length; }
    _AP_FUNCTION const Element *begin() const { return data; }
    _AP_FUNCTION const Element *end() const { return data + Length; }

// The operators are not templates, so that a scalar on either side becomes a vector.
#define _HLS_ELEMENTWISE(op)                                                                                           \
    _AP_FUNCTION vector &operator op##=(const vector &other) {                                                         \
        each(all(), [&](int index) _HLS_NO_LINES { data[index] op##= other.data[index]; });                            \
        return *this;                                                                                                  \
    }                                                                                                                  \
    friend _AP_FUNCTION vector operator op(vector left, const vector &right) { return left op##= right; }
    _HLS_ELEMENTWISE(+)
    _HLS_ELEMENTWISE(-)
    _HLS_ELEMENTWISE(*)
    _HLS_ELEMENTWISE(/)
    _HLS_ELEMENTWISE(%)
    _HLS_ELEMENTWISE(&)
    _HLS_ELEMENTWISE(|)
    _HLS_ELEMENTWISE(^)
    _HLS_ELEMENTWISE(<<)
    _HLS_ELEMENTWISE(>>)
#undef _HLS_ELEMENTWISE

    _AP_FUNCTION vector &operator++() { return *this += Element(1); }
    _AP_FUNCTION vector &operator--() { return *this -= Element(1); }
    _AP_FUNCTION vector operator++(int) {
        vector before = *this;
        ++*this;
        return before;
    }
    _AP_FUNCTION vector operator--(int) {
        vector before = *this;
        --*this;
        return before;
    }

#define _HLS_UNARY(op)                                                                                                 \
    _AP_FUNCTION vector operator op() const {                                                                          \
        return vector(all(), [&](int index) _HLS_NO_LINES { return op data[index]; });                                 \
    }
    _HLS_UNARY(+)
    _HLS_UNARY(-)
    _HLS_UNARY(~)
#undef _HLS_UNARY

#define _HLS_REDUCTION(name, op)                                                                                       \
    _AP_FUNCTION Element name() const {                                                                                \
        Element total = data[0];                                                                                       \
        each(_ap::indices_below<Length - 1>(), [&](int index) _HLS_NO_LINES { total op data[index + 1]; });            \
        return total;                                                                                                  \
    }
    _HLS_REDUCTION(reduce_add, +=)
    _HLS_REDUCTION(reduce_mult, *=)
    _HLS_REDUCTION(reduce_and, &=)
    _HLS_REDUCTION(reduce_or, |=)
    _HLS_REDUCTION(reduce_xor, ^=)
#undef _HLS_REDUCTION

    friend _AP_FUNCTION bool operator==(const vector &left, const vector &right) {
        bool equal = true;
        each(all(), [&](int index) _HLS_NO_LINES { equal &= left.data[index] == right.data[index]; });
        return equal;
    }
    // The first element that differs decides.
    friend _AP_FUNCTION bool operator<(const vector &left, const vector &right) {
        bool less = false, greater = false;
        each(all(), [&](int index) _HLS_NO_LINES {
            less |= !greater & (left.data[index] < right.data[index]);
            greater |= right.data[index] < left.data[index];
        });
        return less;
    }
    friend _AP_FUNCTION bool operator!=(const vector &left, const vector &right) { return !(left == right); }
    friend _AP_FUNCTION bool operator>(const vector &left, const vector &right) { return right < left; }
    friend _AP_FUNCTION bool operator<=(const vector &left, const vector &right) { return !(right < left); }
    friend _AP_FUNCTION bool operator>=(const vector &left, const vector &right) { return !(left < right); }

  private:
    // A lambda would keep a table of vectors from being a constant in C++14.
    struct repeated {
        Element value;
        _AP_FUNCTION Element operator()(int) const { return value; }
    };

    template <int... Index, class Function>
    _AP_FUNCTION vector(_ap::indices<int, Index...>, Function function)
        : data{static_cast<Element>(function(Index))...} {}

    template <int... Index, class Function> static _AP_FUNCTION void each(_ap::indices<int, Index...>, Function step) {
        _AP_FOR_EACH(step(Index));
    }
};

} // namespace hls

#undef _HLS_NO_LINES
