// Repetition without a loop, so that every index is a constant in the IR and nothing is left to unroll.
#pragma once

#include "ap_bits.h"

namespace _ap {

template <class Type, Type... Index> struct indices {};
template <int Count> using indices_below = __make_integer_seq<indices, int, Count>;

} // namespace _ap

// Evaluates an expression for each member of its pack, in order. A fold expression would hit clang's nesting limit.
#define _AP_FOR_EACH(...) bool in_order[] = {false, ((void)(__VA_ARGS__), false)...}
