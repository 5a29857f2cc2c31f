// hls::stream. In the design it is a channel, which the front end finds by its type. In a test bench it is a queue.
#pragma once

#include <stddef.h>

#ifdef __SYNTHESIS__

namespace hls {

template <class Word, int Depth = 0> class stream;

template <class Word> class stream<Word, 0> {
public:
    using value_type = Word;

    stream() = default;
    _HLS_FUNCTION constexpr stream(const char *) : identity() {}
    stream(const stream &) = delete;

    _HLS_FUNCTION void read(Word &word) { __stallscope_hls_read(this, __builtin_addressof(word)); }
    _HLS_FUNCTION void write(const Word &word) { __stallscope_hls_write(this, address(Word(word))); }
    _HLS_FUNCTION bool read_nb(Word &word) { return __stallscope_hls_try_read(this, __builtin_addressof(word)); }
    _HLS_FUNCTION bool write_nb(const Word &word) { return __stallscope_hls_try_write(this, address(Word(word))); }
    _HLS_FUNCTION bool empty() const { return !__stallscope_hls_can_read(this); }
    _HLS_FUNCTION bool full() const { return !__stallscope_hls_can_write(this); }
    _HLS_FUNCTION unsigned size() const { return __stallscope_hls_size(this); }

    _HLS_FUNCTION Word read() {
        Word word;
        read(word);
        return word;
    }
    _HLS_FUNCTION void operator>>(Word &word) { read(word); }
    _HLS_FUNCTION void operator<<(const Word &word) { write(word); }
    _HLS_FUNCTION void set_name(const char *) {}

private:
    // Of a copy. With its own address taken, a loop's counter would stay in memory, and its trips would be unknown.
    _HLS_FUNCTION static const Word *address(const Word &copy) { return __builtin_addressof(copy); }

    char identity;
};

template <class Word, int Depth> class stream : public stream<Word, 0> {
public:
    stream() = default;
    _HLS_FUNCTION constexpr stream(const char *name) : stream<Word, 0>(name) {}
};

} // namespace hls

#else

// Test benches count on these coming with the stream.
#include <iostream>
#include <string>

namespace hls {

template <class Word, int Depth = 0> class stream;

template <class Word> class stream<Word, 0> {
public:
    using value_type = Word;

    stream() = default;
    stream(const char *) {}
    stream(const std::string &) {}

    void read(Word &word) {
        if (read_nb(word)) return;
        fputs("The test bench reads a stream that is empty. The design wrote fewer words than it expects.\n", stderr);
        exit(1);
    }
    void write(const Word &word) { held.push(__builtin_addressof(word), sizeof word); }
    bool read_nb(Word &word) {
        if (empty()) return false;
        held.pop(__builtin_addressof(word), sizeof word);
        return true;
    }
    bool write_nb(const Word &word) { return write(word), true; }
    bool empty() const { return !size(); }
    bool full() const { return false; }
    size_t size() const { return held.catch_up(), held.size(); }

    Word read() {
        Word word;
        read(word);
        return word;
    }
    void operator>>(Word &word) { read(word); }
    void operator<<(const Word &word) { write(word); }
    void set_name(const char *) {}

    __stallscope::words held;
};

template <class Word, int Depth> class stream : public stream<Word, 0> {
public:
    using stream<Word, 0>::stream;
};

} // namespace hls

#endif
