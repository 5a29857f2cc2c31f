// Draws and prints values for the programs of ap_cases.py, with nothing but single bits of the types under test.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <sstream>
#include <string>

#include "ap_fixed.h"
#include "ap_int.h"

static unsigned long long state;

static int below(int limit) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return (state >> 33) % limit;
}

// Long runs of equal bits make ties, carries and extreme values common.
static std::string drawn_bits(int count) {
    std::string bits;
    int run = below(3) ? 1 + count / (1 + below(3)) : 2, bit = below(2);
    while (count--) bits += '0' + (bit ^= !below(run));
    return bits;
}

template <class T> T drawn() {
    T x = 0;
    std::string bits = drawn_bits(T::width);
    for (int i = 0; i < T::width; i++) x[i] = bits[i] == '1';
    return x;
}

static unsigned long long word() { return std::stoull(drawn_bits(64), nullptr, 2); }

// Its leading bit is worth between 2^low and 2^high.
static double real(int low, int high) {
    if (!below(20)) return below(2) ? 0.0 : -0.0;
    double size = (double)((word() | 1ull << 63) >> 11);
    int exponent = low + below(high - low + 1);
    return std::ldexp(below(2) ? size : -size, exponent - 52);
}

static std::string digits(int count, int radix) {
    std::string text;
    while (count--) text += "0123456789abcdef"[below(radix)];
    return text;
}

template <class T> void show_bits(const T &x) {
    for (int i = T::width - 1; i >= 0; i--) putchar(x[i] ? '1' : '0');
}
template <int W, bool S> void show(const ap_int_base<W, S> &x) {
    printf(" %c%d:", S ? 's' : 'u', W), show_bits(x);
}
template <int W, int I, bool S, ap_q_mode Q, ap_o_mode O, int N> void show(const ap_fixed_base<W, I, S, Q, O, N> &x) {
    printf(" %c%d,%d,%d,%d,%d:", S ? 's' : 'u', W, I, Q, O, N), show_bits(x);
}
static void show(bool x) { printf(" %s", x ? "true" : "false"); }
static void show(int x) { printf(" %d", x); }
static void show(unsigned x) { printf(" %uu", x); }
static void show(long long x) { printf(" %lldll", x); }
static void show(unsigned long long x) { printf(" %lluull", x); }
static void show(float x) { printf(" %af", x); }
static void show(double x) { printf(" %a", x); }
static void show(const std::string &x) { printf(" %s", x.c_str()); }

template <class T> std::string printed(const T &x, int precision) {
    std::ostringstream out;
    out << std::setprecision(precision) << x;
    return out.str();
}

static std::string significant(const std::string &text) {
    return (text[0] == '-' ? "-" : "") + text.substr(std::min(text.find_first_not_of("-0box"), text.size()));
}

template <class T> T scanned(const std::string &text) {
    T x = 0;
    std::istringstream in(text);
    in >> x;
    return x;
}

static void run(int number, void (*body)(), int draws) {
    for (int draw = 0; draw < draws; draw++) {
        fflush(stdout);
        state = number * 1000003ull + draw;
        below(2);
        printf("%d", number), body(), puts("");
    }
}
