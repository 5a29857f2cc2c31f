// Checks what AMD's open headers cannot be asked: the headers they lack, and cases that they get wrong.
#include <string>

// Users define such names before they include the headers.
#define N 8
#define W 16
#define T int

#include "ap_axi_sdata.h"
#include "ap_fixed.h"
#include "ap_shift_reg.h"
#include "hls_math.h"
#include "hls_vector.h"

#define CHECK(...) ((__VA_ARGS__) || printf("line %d: %s\n", __LINE__, #__VA_ARGS__))

using Fixed = ap_fixed<16, 6>;
static_assert(std::is_trivial<Fixed>::value && std::is_standard_layout<Fixed>::value, "");
static_assert(sizeof(Fixed) == 2 && sizeof(ap_int<1>) == 1 && sizeof(ap_uint<4096>) == 512, "");
static_assert(std::is_same<Fixed::RType<4, 1, false>::mult, ap_fixed<20, 7>>::value, "");
constexpr Fixed table[] = {0.5, -0.25f, 3, "1.5"};
static_assert(table[1].V == -256 && table[0] + table[3] == 2, "");

static_assert(std::is_trivial<ap_axiu<32, 1, 2, 3>>::value && std::is_trivial<hls::vector<Fixed, 4>>::value, "");
static_assert(sizeof(hls::axis_data<int>) == 4 && sizeof(ap_axis<8>) == 4, "");
static_assert(decltype(ap_axiu<24>::keep)::width == 3 && decltype(hls::axis<double>::strb)::width == 8, "");
static_assert(alignof(hls::vector<int, 16>) == 64 && sizeof(hls::vector<int, 3>) == 12, "");
constexpr hls::vector<Fixed, 2> vectors[] = {0.5, {1, 0.25}};

struct Settings {
    static const int gain = 3;
    enum { offset = 2 };
};

void numbers() {
    ap_uint<4096> wide = 1;
    wide <<= 4095;
    CHECK(wide.countLeadingZeros() == 0 && wide(4095, 4088) == 128 && (wide * wide >> 8190) == 1);
    CHECK(ap_uint<100>("0x8000000000000400000000001").to_double() == 0x1.0000000000001p99);
    CHECK(ap_int<8>(-0.25) == 0 && ap_fixed<8, 0>(-0.25).to_int() == 0 && ap_fixed<8, -2>(0.1).to_int() == 0);
    CHECK(ap_ufixed<24, 8>(128).range(23, 0) << 4 == 1 << 27 && ap_uint<24>(1 << 23).range(23, 0) << 4 == 0);
    CHECK(ap_int<5>(-5).xor_reduce() == 0 && ap_uint<100>(1).nand_reduce());
    CHECK(ap_uint<8>(0x80)(7, 4).or_reduce() && !ap_uint<8>(0x70)(7, 4).and_reduce());
    CHECK(ap_int<8>(-6) / ap_uint<16>(3) == -2 && ap_ufixed<1, 4>(8).to_string(10) == "8");
    CHECK(ap_fixed<8, 4, AP_RND, AP_SAT>(-INFINITY) == -8 && ap_fixed<8, 4, AP_RND, AP_SAT>("1e30") == 7.9375);
    for (int by = 0; by < 120; by++) {
        ap_uint<280> dividend = ~ap_uint<280>(0) >> by << 12;
        ap_uint<122> divisor = ~ap_uint<122>(0) >> by;
        CHECK(dividend / divisor * divisor + dividend % divisor == dividend && dividend % divisor < divisor);
    }

    Fixed x = 1.5;
    CHECK(x * Settings::gain + Settings::offset == 6.5 && x * 0.5 == 0.75 && (x >> 100) == 0);
    x.V = 512;
    CHECK(x == 0.5);

    volatile ap_uint<12> shared = 5;
    shared = shared + 1;
    shared += 2;
    ap_uint<12> copy = shared;
    CHECK(copy == 8 && shared.read() == 8);

    int values[] = {10, 11, 12};
    ap_uint<2> index = 2;
    CHECK(values[index] == 12 && *(values + index) == 12 && copy[index + 1] && copy(index + 1, index) == 2);
}

void transfers() {
    ap_axiu<32, 0, 2, 0> beat = {7, -1, -1, 1, 1, 3, 1}, other = beat;
    other.user = beat.user;
    other.dest = 1;
    CHECK(other.data == 7 && other.keep == 15 && other.last && other.get_id() == 3 && other.dest == 0);

    hls::axis_user<13, AXIS_ENABLE_USER | AXIS_ENABLE_LAST> bare;
    bare.set_user(-1);
    CHECK(bare.get_user() == 8191);

    qdma_axis<64, 0, 0, 0> packet;
    packet.keep_all();
    CHECK(packet.get_keep() == 255);
}

void vectors_and_registers() {
    using Four = hls::vector<int, 4>;
    Four a = {1, 2, 3, 4}, b = 10;
    CHECK(2 * a + b == Four{12, 14, 16, 18} && (a << 1).reduce_add() == 20 && (-a)[3] == -4);
    CHECK(a < b && !(b <= a) && Four{1, 3, 0, 0} > a && a++ == Four::iota(1) && a[0] == 2);
    CHECK(Four([](size_t index) { return index * index; })[3] == 9 && (vectors[0] * vectors[1])[1] == 0.125);

    static ap_shift_reg<ap_uint<4>, 3> line;
    static ap_shift_reg<int, 1> single;
    for (int value = 1; value <= 3; value++) CHECK(line.shift(value) == 0 && single.shift(value) == value - 1);
    CHECK(line.shift(9, 1, false) == 2 && line.shift(4) == 1 && line.read(0) == 4 && line.read() == 2);
}

void mathematics() {
    for (double value = -3; value <= 3; value += 0.25) {
        Fixed x = value;
        CHECK(hls::floor(x) == floor(value) && hls::ceil(x) == ceil(value) && hls::trunc(x) == trunc(value));
        CHECK(hls::round(x) == round(value) && hls::rint(x) == rint(value) && hls::abs(x) == fabs(value));
        CHECK(hls::exp(x) == Fixed(exp(value)) && hls::sin(x) == Fixed(sin(value)));
        CHECK(hls::max(x, Fixed(1)) == fmax(value, 1) && hls::copysign(Fixed(2), x) == copysign(2, value));
    }
    CHECK(hls::sqrt(ap_uint<40>(1000000)) == 1000 && hls::pow(Fixed(1.5), Fixed(2)) == 2.25);

    CHECK(hls::pown(2.0f, 3) == 8 && hls::powr(4.0, 0.5) == 2 && hls::divide(1.0, 4.0) == 0.25 && ap_int<4>::sign_flag);

    using namespace hls;
    using namespace std;
    static_assert(is_same<decltype(hls::sqrt(4.0f)), float>::value, "");
    CHECK(sqrt(4.0) == 2 && hls::rsqrt(4.0f) == 0.5f && hls::abs(-2) == 2 && max(1, 2) == 2 && hls::logf(1) == 0);
}

int main() {
    numbers();
    transfers();
    vectors_and_registers();
    mathematics();
}
