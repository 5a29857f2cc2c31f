// hls::task: a function that runs again and again, from reset on.
#pragma once

#include "hls_stream.h"

#define hls_thread_local static

namespace hls {

class task {
public:
    task() = default;
    template <class Function, class... Arguments> task(Function &&function, Arguments &&...arguments) {
        (*this)(function, arguments...);
    }

    // Tasks belong to the design, so a test bench starts none.
    template <class Function, class... Arguments> void operator()(Function &&function, Arguments &&...arguments) {
#ifdef __SYNTHESIS__
        __stallscope_hls_begin_task(this);
        function(arguments...);
        __stallscope_hls_end_task();
#endif
    }

private:
    char identity;
};

} // namespace hls
