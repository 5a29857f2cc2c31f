// The chain as a SystemC user would write it: a thread for each kernel, and sc_fifo between them.
// A stage's six steps in flight are six more places in its FIFO, which spares SystemC a thread for each.
// Prints the cycles simulated, the seconds taken and the first lane of the sum.

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <systemc>

using namespace sc_core;

struct Word {
    std::array<uint32_t, 8> lanes{};
};

std::ostream &operator<<(std::ostream &stream, const Word &word) { return stream << word.lanes[0]; }

constexpr int STAGES = 8, DEPTH = 16, LATENCY = 6;
// The link's rate, as credit: it earns the first each cycle, and a word costs the second.
constexpr int EARNED = 3125, PRICE = 5891;

int sc_main(int, char *arguments[]) {
    const uint32_t words = std::atoi(arguments[1]);
    const sc_time cycle(1, SC_NS);
    std::deque<sc_fifo<Word>> hops;
    for (int hop = 0; hop <= STAGES; hop++) hops.emplace_back(DEPTH + (hop ? LATENCY : 0));
    Word total;

    sc_spawn([&] {
        for (uint32_t i = 0; i < words; i++) {
            Word word;
            word.lanes.fill(i);
            hops[0].write(word);
            wait(cycle);
        }
    });
    for (int stage = 0; stage < STAGES; stage++) {
        sc_spawn([&, stage] {
            for (uint32_t i = 0; i < words; i++) {
                Word word = hops[stage].read();
                for (auto &lane : word.lanes) lane++;
                hops[stage + 1].write(word);
                wait(cycle);
            }
        });
    }
    sc_spawn([&] {
        int credit = 0;
        for (uint32_t i = 0; i < words; i++) {
            const Word word = hops[STAGES].read();
            for (size_t lane = 0; lane < word.lanes.size(); lane++) total.lanes[lane] += word.lanes[lane];
            const int cycles = (PRICE - credit + EARNED - 1) / EARNED;
            credit += cycles * EARNED - PRICE;
            wait(cycles * cycle);
        }
    });

    const auto began = std::chrono::steady_clock::now();
    sc_start();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
    std::printf("%.0f %f %u\n", sc_time_stamp() / cycle, seconds.count(), total.lanes[0]);
    return 0;
}
