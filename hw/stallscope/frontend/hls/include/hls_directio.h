// Ports that may change while the design runs. Co-simulation gives each read the next value, as from a stream.
#pragma once

#include "hls_stream.h"

namespace hls {

template <class Word> class directio : public stream<Word> {
public:
    bool valid() const { return !this->empty(); }
    bool ready() const { return !this->full(); }
};

template <class Word> using ap_hs = directio<Word>;
template <class Word> using ap_vld = directio<Word>;
template <class Word> using ap_none = directio<Word>;
template <class Word> using ap_ack = directio<Word>;

} // namespace hls
