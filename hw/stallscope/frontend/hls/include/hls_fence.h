// hls::fence: the accesses before it are done before those after it start. Here it holds for all, whichever it names.
#pragma once

#include <initializer_list>

#include "ap_utils.h"

#ifndef _HLS_FUNCTION
#define _HLS_FUNCTION
#endif

namespace hls {

namespace fenced {
struct anything {
    template <class Type> _HLS_FUNCTION anything(const Type &) {}
};
} // namespace fenced

template <class... Types> _HLS_FUNCTION void fence(const Types &...) { ap_wait(); }
_HLS_FUNCTION inline void fence(std::initializer_list<fenced::anything>, std::initializer_list<fenced::anything>) {
    ap_wait();
}

} // namespace hls
