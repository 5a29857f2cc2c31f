// hls::stream_of_blocks: several copies of an array, which a producer and a consumer lock in turn.
#pragma once

#include "ap_utils.h"
#include "hls_stream.h"

namespace hls {

template <class Block, int Depth = 2> class stream_of_blocks;

// A word in `room` stands for a block that is in use, and one in `filled` for a block that may be read. The front end
// gives both the depth, and each side a count of its own.
template <class Block> class stream_of_blocks<Block, 2> {
public:
    stream_of_blocks() = default;
    constexpr stream_of_blocks(const char *) {}

    bool empty() const { return filled.empty(); }
    bool full() const { return room.full(); }

    stream<bool> room, filled;
};

template <class Block, int Depth> class stream_of_blocks : public stream_of_blocks<Block, 2> {
public:
    using stream_of_blocks<Block, 2>::stream_of_blocks;
};

#ifdef __SYNTHESIS__
extern "C" void *__stallscope_hls_next_block(const void *room, size_t size, bool writes);
#else
inline void *__stallscope_hls_next_block(const void *, size_t, bool) { abort(); }
#endif

template <class Block> class write_lock {
public:
    write_lock(stream_of_blocks<Block> &blocks) : blocks(blocks) {
        blocks.room.write(true);
        ap_wait();
        block = (Block *)__stallscope_hls_next_block(&blocks.room, sizeof(Block), true);
    }
    ~write_lock() {
        ap_wait();
        blocks.filled.write(true);
    }
    operator Block &() { return *block; }

private:
    stream_of_blocks<Block> &blocks;
    Block *block;
};

template <class Block> class read_lock {
public:
    read_lock(stream_of_blocks<Block> &blocks) : blocks(blocks) {
        blocks.filled.read();
        ap_wait();
        block = (Block *)__stallscope_hls_next_block(&blocks.room, sizeof(Block), false);
    }
    ~read_lock() {
        ap_wait();
        blocks.room.read();
    }
    operator Block &() { return *block; }

private:
    stream_of_blocks<Block> &blocks;
    Block *block;
};

} // namespace hls
