// hls::split and hls::merge: a stream with several readers or writers. Each is a task between ordinary streams.
#pragma once

#include "hls_task.h"

namespace hls {

namespace _np {

// The first of the streams from `next` on that is ready, or Count if none is.
template <unsigned Count, class Test> unsigned first_ready(unsigned next, Test is_ready) {
    unsigned first = Count, wrapped = Count;
    for (unsigned port = Count; port-- > 0;) {
#pragma HLS unroll
        if (is_ready(port)) (port >= next ? first : wrapped) = port;
    }
    return first < Count ? first : wrapped;
}

template <class Word, unsigned Count, unsigned OneDepth, unsigned EachDepth, bool Balances> struct split {
    stream<Word, OneDepth> in;
    stream<Word, EachDepth> out[Count];

    split(const char * = "") {
        worker([this] {
            for (unsigned next = 0;;) {
#pragma HLS pipeline style=flp
                unsigned port = Balances ? first_ready<Count>(next, [this](unsigned at) { return !out[at].full(); }) : next;
                if (port == Count) continue;
                out[port].write(in.read());
                next = port + 1 < Count ? port + 1 : 0;
            }
        });
    }

private:
    task worker;
};

template <class Word, unsigned Count, unsigned OneDepth, unsigned EachDepth, bool Balances> struct merge {
    stream<Word, EachDepth> in[Count];
    stream<Word, OneDepth> out;

    merge(const char * = "") {
        worker([this] {
            for (unsigned next = 0;;) {
#pragma HLS pipeline style=flp
                unsigned port = Balances ? first_ready<Count>(next, [this](unsigned at) { return !in[at].empty(); }) : next;
                if (port == Count) continue;
                out.write(in[port].read());
                next = port + 1 < Count ? port + 1 : 0;
            }
        });
    }

private:
    task worker;
};

} // namespace _np

namespace split {
template <class Word, unsigned Count, unsigned Depth = 2, unsigned EachDepth = 0>
using round_robin = _np::split<Word, Count, Depth, EachDepth, false>;
template <class Word, unsigned Count, unsigned Depth = 2, unsigned EachDepth = 0>
using load_balance = _np::split<Word, Count, Depth, EachDepth, true>;
} // namespace split

namespace merge {
template <class Word, unsigned Count, unsigned Depth = 2, unsigned EachDepth = 0>
using round_robin = _np::merge<Word, Count, Depth, EachDepth, false>;
template <class Word, unsigned Count, unsigned Depth = 2, unsigned EachDepth = 0>
using load_balance = _np::merge<Word, Count, Depth, EachDepth, true>;
} // namespace merge

} // namespace hls
