// hls::vector: an array of fixed length whose operators work on all elements at once.
#pragma once

#include <cassert>
#include <stddef.h>

#include "stallscope/ap_indices.h"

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

    static _AP_FUNCTION vector iota(Element first = Element()) { return vector(all(), counted{first}); }

    _AP_FUNCTION Element &operator[](size_t index) { return data[index]; }
    _AP_FUNCTION const Element &operator[](size_t index) const { return data[index]; }
    static _AP_FUNCTION size_t size() { return Length; }
    _AP_FUNCTION Element *begin() { return data; }
    _AP_FUNCTION Element *end() { return data + Length; }
    _AP_FUNCTION const Element *begin() const { return data; }
    _AP_FUNCTION const Element *end() const { return data + Length; }

// The operators are not templates, so that a scalar on either side becomes a vector. They take whole vectors, so that
// one in a RAM is accessed as one word.
#define _HLS_ELEMENTWISE(name, op)                                                                                     \
    template <int... Index> _AP_FUNCTION void name(const vector &other, _ap::indices<int, Index...>) {                 \
        _AP_FOR_EACH(data[Index] op##= other.data[Index]);                                                             \
    }                                                                                                                  \
    friend _AP_FUNCTION vector operator op(vector left, vector right) {                                                \
        left.name(right, all());                                                                                       \
        return left;                                                                                                   \
    }                                                                                                                  \
    _AP_FUNCTION vector &operator op##=(vector other) { return *this = *this op other; }
    _HLS_ELEMENTWISE(add_each, +)
    _HLS_ELEMENTWISE(subtract_each, -)
    _HLS_ELEMENTWISE(multiply_each, *)
    _HLS_ELEMENTWISE(divide_each, /)
    _HLS_ELEMENTWISE(remainder_each, %)
    _HLS_ELEMENTWISE(and_each, &)
    _HLS_ELEMENTWISE(or_each, |)
    _HLS_ELEMENTWISE(xor_each, ^)
    _HLS_ELEMENTWISE(shift_up_each, <<)
    _HLS_ELEMENTWISE(shift_down_each, >>)
#undef _HLS_ELEMENTWISE

    _AP_FUNCTION vector &operator++() { return *this += Element(1); }
    _AP_FUNCTION vector &operator--() { return *this -= Element(1); }
    _AP_FUNCTION vector operator++(int) {
        vector before = *this;
        *this = before + Element(1);
        return before;
    }
    _AP_FUNCTION vector operator--(int) {
        vector before = *this;
        *this = before - Element(1);
        return before;
    }
    friend _AP_FUNCTION vector operator+(vector x) { return x; }
    friend _AP_FUNCTION vector operator-(vector x) { return x.negated(all()); }
    friend _AP_FUNCTION vector operator~(vector x) { return x.inverted(all()); }

#define _HLS_REDUCTION(name, op)                                                                                       \
    template <int... Index> static _AP_FUNCTION Element name(vector x, _ap::indices<int, Index...>) {                  \
        _AP_FOR_EACH(x.data[0] op x.data[Index + 1]);                                                                  \
        return x.data[0];                                                                                              \
    }                                                                                                                  \
    _AP_FUNCTION Element name() const { return name(*this, _ap::indices_below<Length - 1>()); }
    _HLS_REDUCTION(reduce_add, +=)
    _HLS_REDUCTION(reduce_mult, *=)
    _HLS_REDUCTION(reduce_and, &=)
    _HLS_REDUCTION(reduce_or, |=)
    _HLS_REDUCTION(reduce_xor, ^=)
#undef _HLS_REDUCTION

    friend _AP_FUNCTION bool operator==(vector left, vector right) { return left.equals(right, all()); }
    friend _AP_FUNCTION bool operator!=(vector left, vector right) { return !left.equals(right, all()); }
    friend _AP_FUNCTION bool operator<(vector left, vector right) { return left.precedes(right, all()); }
    friend _AP_FUNCTION bool operator>(vector left, vector right) { return right.precedes(left, all()); }
    friend _AP_FUNCTION bool operator<=(vector left, vector right) { return !right.precedes(left, all()); }
    friend _AP_FUNCTION bool operator>=(vector left, vector right) { return !left.precedes(right, all()); }

  private:
    // Lambdas would keep a table of vectors from being a constant in C++14.
    struct repeated {
        Element value;
        _AP_FUNCTION Element operator()(int) const { return value; }
    };
    struct counted {
        Element first;
        _AP_FUNCTION Element operator()(int index) const { return first + Element(index); }
    };

    template <int... Index, class Function>
    _AP_FUNCTION vector(_ap::indices<int, Index...>, Function function)
        : data{static_cast<Element>(function(Index))...} {}

    template <int... Index> _AP_FUNCTION vector negated(_ap::indices<int, Index...>) const {
        return vector(static_cast<Element>(-data[Index])...);
    }
    template <int... Index> _AP_FUNCTION vector inverted(_ap::indices<int, Index...>) const {
        return vector(static_cast<Element>(~data[Index])...);
    }

    template <int... Index> _AP_FUNCTION bool equals(const vector &other, _ap::indices<int, Index...>) const {
        bool equal = true;
        _AP_FOR_EACH(equal &= data[Index] == other.data[Index]);
        return equal;
    }

    // The first element that differs decides.
    template <int... Index> _AP_FUNCTION bool precedes(const vector &other, _ap::indices<int, Index...>) const {
        bool less = false, greater = false;
        _AP_FOR_EACH(less |= !greater & (data[Index] < other.data[Index]), greater |= other.data[Index] < data[Index]);
        return less;
    }
};

} // namespace hls
