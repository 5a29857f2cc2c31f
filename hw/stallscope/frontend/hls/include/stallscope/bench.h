// What a test bench runs in place of the top function's body: it sends the arguments to the design, and waits.
//
// The other end is stallscope_sim/testbench/exchange.py. Every number is 8 bytes.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace __stallscope {

inline FILE *pipe_named(const char *variable, const char *mode) { return fdopen(atoi(getenv(variable)), mode); }
inline FILE *requests() {
    static FILE *file = pipe_named("STALLSCOPE_REQUESTS", "wb");
    return file;
}
inline void send(const volatile void *bytes, size_t size) { fwrite((const void *)bytes, 1, size, requests()); }
inline void send(size_t number) { send(&number, sizeof number); }
inline void receive(const volatile void *bytes, size_t size) {
    static FILE *replies = pipe_named("STALLSCOPE_REPLIES", "rb");
    if (fread((void *)bytes, 1, size, replies) != size) _Exit(1);
}
inline size_t received() {
    size_t number;
    receive(&number, sizeof number);
    return number;
}
inline void await_reply() {
    fflush(nullptr);
    received();
}

// A stream of the test bench. Those of the last call stay bound, as tasks go on working between calls.
class words {
public:
    words() = default;
    words(const words &) = delete;
    ~words() {
        for (size_t at = 0; at < bound().count; at++)
            if (bound().streams[at] == this) bound().streams[at] = nullptr;
        free(bytes);
    }

    size_t size() const { return end - first; }
    void push(const void *word, size_t word_size) { memcpy(grown(1, word_size), word, word_size); }
    void pop(void *word, size_t word_size) {
        memcpy(word, bytes + first++ * word_size, word_size);
        offered = 0;
    }

    struct binding {
        words **streams;
        size_t *word_sizes, count;
    };
    static binding &bound() {
        static binding last;
        return last;
    }
    void bind(size_t position, size_t word_size) {
        binding &all = bound();
        if (position >= all.count) {
            all.count = position + 1;
            all.streams = (words **)realloc(all.streams, all.count * sizeof(words *));
            all.word_sizes = (size_t *)realloc(all.word_sizes, all.count * sizeof(size_t));
        } else if (all.streams[position] != this) {
            offered = 0;
        }
        all.streams[position] = this;
        all.word_sizes[position] = word_size;
    }

    // How many words the design has been sent already, and the rest.
    static void send_all() {
        for (size_t at = 0; at < bound().count; at++) {
            words none, &own = bound().streams[at] ? *bound().streams[at] : none;
            size_t word_size = bound().word_sizes[at];
            send(own.offered);
            send(own.size() - own.offered);
            send(own.bytes + (own.first + own.offered) * word_size, (own.size() - own.offered) * word_size);
        }
    }

    // How many words the design has taken, and those that it has written.
    static void receive_all() {
        for (size_t at = 0; at < bound().count; at++) {
            words none, &own = bound().streams[at] ? *bound().streams[at] : none;
            own.first += received();
            size_t count = received(), word_size = bound().word_sizes[at];
            receive(own.grown(count, word_size), count * word_size);
            own.offered = own.size();
        }
    }

    // Lets tasks work on what has been written since the last call.
    void catch_up() const {
        for (size_t at = 0; at < bound().count && !size(); at++) {
            if (bound().streams[at] != this) continue;
            send(0);
            send_all();
            await_reply();
            return receive_all();
        }
    }

private:
    char *grown(size_t count, size_t word_size) {
        if (first == end) first = end = 0;
        if (end + count > room) bytes = (char *)realloc(bytes, (room = 2 * (end + count)) * word_size);
        return bytes + ((end += count) - count) * word_size;
    }

    char *bytes = nullptr;
    size_t first = 0, end = 0, room = 0, offered = 0;
};

template <class Stream> void bind(Stream &stream, size_t position) {
    stream.held.bind(position, sizeof(typename Stream::value_type));
}

struct memory {
    const volatile void *start;
    size_t size;
    bool is_written;
};

template <size_t Count> void call(const memory (&ports)[Count]) {
    send(1);
    words::send_all();
    for (const memory &port : ports) send(port.start, port.size);
    await_reply();
    words::receive_all();
    for (const memory &port : ports) receive(port.start, port.is_written ? port.size : 0);
}

} // namespace __stallscope
