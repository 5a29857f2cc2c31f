// Serves the protocol of wire.py on a Verilated top level. ports.inc has a PORT(prefix, is_input) for each stream, and
// after it a SIGNAL(name, bytes) for each part of a word. The one argument, if any, names the file for the waves.

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include <unistd.h>

#include "Vtop.h"
#include "verilated.h"

#if VM_TRACE_FST
#include "verilated_fst_c.h"
using Waves = VerilatedFstC;
#elif VM_TRACE
#include "verilated_vcd_c.h"
using Waves = VerilatedVcdC;
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are copied as little-endian bytes");

namespace harness {

using Bytes = std::vector<uint8_t>;

enum Operation : uint32_t { WRITE, READ, WAIT, OFFER, COUNT, COLLECT };

struct __attribute__((packed)) Request {
    uint32_t operation, target, operand;
    uint64_t size;
};

struct Reply {
    uint64_t result, size;
};

constexpr uint32_t WORD_BYTES = 4;
constexpr int RESET_CLOCKS = 2;
constexpr int MOST_CLOCKS_BETWEEN_POLLS = 256;
constexpr std::chrono::milliseconds WAIT_TIME{50};

struct Signal {
    uint8_t* data;
    size_t size;
};

struct Port {
    uint8_t* valid;
    uint8_t* ready;
    bool is_input;
    std::vector<Signal> signals{};
    size_t size = 0;
    Bytes words{};
    uint64_t transfers = 0;

    void drive() {
        if (!is_input) return;
        *valid = transfers * size < words.size();
        if (!*valid) return;
        const uint8_t* next = &words[transfers * size];
        for (const Signal& signal : signals) {
            std::memcpy(signal.data, next, signal.size);
            next += signal.size;
        }
    }

    void sample() {
        if (!(*valid && *ready)) return;
        ++transfers;
        if (is_input) return;
        for (const Signal& signal : signals) words.insert(words.end(), signal.data, signal.data + signal.size);
    }
};

class Bench {
public:
    std::vector<Port> ports;

    Bench(uint64_t half_period, const char* waves_path) : half_period(half_period) {
#define PORT(prefix, is_input) ports.push_back({&top.prefix##_tvalid, &top.prefix##_tready, is_input});
#define SIGNAL(name, bytes) \
    ports.back().signals.push_back({reinterpret_cast<uint8_t*>(&top.name), bytes}); \
    ports.back().size += bytes;
#include "ports.inc"
        for (Port& port : ports)
            if (!port.is_input) *port.ready = 1;
#if VM_TRACE
        Verilated::traceEverOn(true);
        top.trace(&waves, 99);
        waves.open(waves_path);
#endif
        top.s_axil_wstrb = 0xf;
        top.s_axil_bready = top.s_axil_rready = 1;
        top.rst = 1;
        idle(RESET_CLOCKS);
        top.rst = 0;
        idle(1);
    }

    ~Bench() {
        top.final();
#if VM_TRACE
        waves.close();
#endif
    }

    uint64_t write(uint32_t address, const Bytes& data) {
        const size_t count = data.size() / WORD_BYTES;
        size_t addressed = 0, sent = 0, answered = 0, refused = 0;
        while (answered < count) {
            top.s_axil_awvalid = addressed < count;
            top.s_axil_awaddr = address + addressed * WORD_BYTES;
            top.s_axil_wvalid = sent < count;
            if (sent < count) std::memcpy(&top.s_axil_wdata, &data[sent * WORD_BYTES], WORD_BYTES);
            fall();
            addressed += top.s_axil_awvalid && top.s_axil_awready;
            sent += top.s_axil_wvalid && top.s_axil_wready;
            answered += top.s_axil_bvalid;
            refused += top.s_axil_bvalid && top.s_axil_bresp;
            rise();
        }
        return refused;
    }

    uint64_t read(uint32_t address, size_t count, void* into) {
        size_t addressed = 0, answered = 0, refused = 0;
        while (answered < count) {
            top.s_axil_arvalid = addressed < count;
            if (addressed < count) top.s_axil_araddr = address + addressed * WORD_BYTES;
            fall();
            addressed += top.s_axil_arvalid && top.s_axil_arready;
            if (top.s_axil_rvalid) {
                std::memcpy(static_cast<uint8_t*>(into) + answered++ * WORD_BYTES, &top.s_axil_rdata, WORD_BYTES);
                refused += top.s_axil_rresp != 0;
            }
            rise();
        }
        return refused;
    }

    uint32_t wait(uint32_t address, uint32_t mask) {
        const auto deadline = std::chrono::steady_clock::now() + WAIT_TIME;
        for (int clocks = 1;; clocks = std::min(2 * clocks, MOST_CLOCKS_BETWEEN_POLLS)) {
            uint32_t word;
            read(address, 1, &word);
            if (!(word & mask) || std::chrono::steady_clock::now() > deadline) return word;
            idle(clocks);
        }
    }

private:
    Vtop top;
    const uint64_t half_period;
#if VM_TRACE
    Waves waves;
    uint64_t time = 0;
#endif

    void idle(int clocks) {
        while (clocks--) {
            fall();
            rise();
        }
    }

    // Afterwards the outputs show what the next rising edge will transfer.
    void fall() {
        for (Port& port : ports) port.drive();
        settle(0);
        for (Port& port : ports) port.sample();
    }

    void rise() { settle(1); }

    void settle(bool clock) {
        top.clk = clock;
        top.eval();
#if VM_TRACE
        waves.dump(time);
        time += half_period;
#endif
    }
};

// Moves all `size` bytes with read() or write(), or returns false because the engine has gone.
template <typename Call>
bool transfer(Call call, int socket, void* data, size_t size) {
    for (auto* next = static_cast<uint8_t*>(data); size;) {
        const ssize_t moved = call(socket, next, size);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        next += moved;
        size -= moved;
    }
    return true;
}

uint64_t perform(Bench& bench, const Request& request, Bytes& received, Bytes& answer) {
    switch (request.operation) {
    case WRITE: return bench.write(request.target, received);
    case READ:
        answer.resize(size_t{request.operand} * WORD_BYTES);
        return bench.read(request.target, request.operand, answer.data());
    case WAIT: return bench.wait(request.target, request.operand);
    case OFFER: bench.ports.at(request.target).words.swap(received); return 0;
    case COUNT: return bench.ports.at(request.target).transfers;
    case COLLECT: answer.swap(bench.ports.at(request.target).words); return 0;
    }
    std::fprintf(stderr, "unknown operation %u\n", request.operation);
    std::exit(1);
}

void serve(Bench& bench, int socket) {
    for (Request request; transfer(::read, socket, &request, sizeof request);) {
        Bytes received(request.size), answer;
        if (!transfer(::read, socket, received.data(), received.size())) return;
        Reply reply{perform(bench, request, received, answer), answer.size()};
        if (!transfer(::write, socket, &reply, sizeof reply)) return;
        if (!transfer(::write, socket, answer.data(), answer.size())) return;
    }
}

uint64_t setting(const char* variable) {
    if (const char* text = std::getenv(variable)) return std::strtoull(text, nullptr, 10);
    std::fprintf(stderr, "%s is not set: this program is started by `stallscope run`\n", variable);
    std::exit(1);
}

}  // namespace harness

// Verilator's runtime refers to this, though the harness keeps its own time.
double sc_time_stamp() { return 0; }

int main(int argc, char** argv) {
    // The waves must be closed even if the engine goes away in mid-request.
    std::signal(SIGPIPE, SIG_IGN);
    const char* waves_path = argc > 1 ? argv[1] : nullptr;
    auto bench = std::make_unique<harness::Bench>(harness::setting("STALLSCOPE_HALF_PERIOD_PS"), waves_path);
    harness::serve(*bench, harness::setting("STALLSCOPE_SOCKET"));
}
