// hls::print, which the design leaves out like any other printing.
#pragma once

#include <stdio.h>

namespace hls {

template <class... Values> void print(const char *format, Values... values) { printf(format, values...); }

} // namespace hls
