// Drops the packets whose checksum is wrong. A packet has to wait in `payload` until its last word has been added up,
// so the design hangs with -D ROOM=2, which is Vitis's default depth. 49 words cure that, and 51 keep the full rate.
#include <ap_int.h>
#include <hls_stream.h>

#ifndef ROOM
#define ROOM 51
#endif

constexpr int PACKETS = 1000, WORDS = 48;
using word = ap_uint<64>;

// The words of a good packet add up to 0. Every tenth packet is damaged.
void receive(hls::stream<word> &payload, hls::stream<word> &copy) {
    for (int packet = 0; packet < PACKETS; packet++) {
        for (int at = 0; at < WORDS; at++) {
#pragma HLS pipeline II=1
            word data = at < WORDS - 1 ? packet : (1 - WORDS) * packet + (packet % 10 == 0);
            payload << data;
            copy << data;
        }
    }
}

void add_up(hls::stream<word> &copy, hls::stream<bool> &verdicts) {
    word sum = 0;
    for (int packet = 0; packet < PACKETS; packet++) {
        for (int at = 0; at < WORDS; at++) {
#pragma HLS pipeline II=1
            sum = (at ? sum : word(0)) + copy.read();
            if (at == WORDS - 1) verdicts << (sum == 0);
        }
    }
}

void forward(hls::stream<word> &payload, hls::stream<bool> &verdicts, hls::stream<word> &out) {
    bool is_good = false;
    for (int packet = 0; packet < PACKETS; packet++) {
        for (int at = 0; at < WORDS; at++) {
#pragma HLS pipeline II=1
            if (at == 0) is_good = verdicts.read();
            word data = payload.read();
            if (is_good) out << data;
        }
    }
}

void store_and_forward(hls::stream<word> &out) {
#pragma HLS dataflow
    hls::stream<word> payload, copy;
#pragma HLS stream variable=payload depth=ROOM
    hls::stream<bool> verdicts;
    receive(payload, copy);
    add_up(copy, verdicts);
    forward(payload, verdicts, out);
}
