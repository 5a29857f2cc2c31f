// What one transfer on an AXI4-Stream carries: data and side channels.
#pragma once

#include <stddef.h>

#include "ap_int.h"

#define AXIS_ENABLE_DATA 0b00000001
#define AXIS_ENABLE_DEST 0b00000010
#define AXIS_ENABLE_ID 0b00000100
#define AXIS_ENABLE_KEEP 0b00001000
#define AXIS_ENABLE_LAST 0b00010000
#define AXIS_ENABLE_STRB 0b00100000
#define AXIS_ENABLE_USER 0b01000000
#define AXIS_ENABLE_ALL 0b01111111
#define AXIS_DISABLE_ALL 0b00000000
#define AXIS_DISABLE_DATA (0xff & ~(AXIS_ENABLE_DATA | AXIS_ENABLE_KEEP | AXIS_ENABLE_STRB))

namespace _ap {

// A signal without wires. Code for older versions of Vitis assigns to these, so it ignores writes and reads as 0. Each
// has a type of its own, since empty members of one type cannot share an address.
template <int Flag> struct absent_signal : readable<absent_signal<Flag>> {
    using ap_format = format<kinds::range>;
    absent_signal() = default;
    template <class Type> _AP_FUNCTION absent_signal(const Type &) {}
    _AP_FUNCTION ubits<1> read_bits() const { return 0; }
    _AP_FUNCTION int length() const { return 1; }
    _AP_FUNCTION operator ap_ulong() const { return 0; }
};

template <int Flag, bool Present, class Type> using signal = std::conditional_t<Present, Type, absent_signal<Flag>>;

template <class Type> constexpr int bytes_of() {
    if constexpr (std::is_void<Type>::value) return 0;
    else if constexpr (format_of<Type>::holds_bits) return (format_of<Type>::width + 7) / 8;
    else return sizeof(Type);
}

} // namespace _ap

// It gives a class a member, and the functions that read and write it.
#define _HLS_SIGNAL(name, flag, present, ...)                                                                          \
    using Type_##name = _ap::signal<flag, (present), __VA_ARGS__>;                                                     \
    [[no_unique_address]] Type_##name name;                                                                            \
    _AP_FUNCTION Type_##name get_##name() const { return name; }                                                       \
    _AP_FUNCTION void set_##name(Type_##name given) { name = given; }

namespace hls {

// Data, user, id and dest exist if they have a type or a width. The others need their flag in `Enabled`.
template <class Data, size_t UserWidth = 0, size_t IdWidth = 0, size_t DestWidth = 0,
          uint8_t Enabled = AXIS_ENABLE_KEEP | AXIS_ENABLE_LAST | AXIS_ENABLE_STRB, bool Strict = false>
struct axis {
    static constexpr int bytes = _ap::bytes_of<Data>();
    _HLS_SIGNAL(data, AXIS_ENABLE_DATA, bytes > 0, Data)
    _HLS_SIGNAL(keep, AXIS_ENABLE_KEEP, bytes > 0 && (Enabled & AXIS_ENABLE_KEEP), ap_uint<bytes>)
    _HLS_SIGNAL(strb, AXIS_ENABLE_STRB, bytes > 0 && (Enabled & AXIS_ENABLE_STRB), ap_uint<bytes>)
    _HLS_SIGNAL(user, AXIS_ENABLE_USER, UserWidth > 0, ap_uint<UserWidth>)
    _HLS_SIGNAL(last, AXIS_ENABLE_LAST, (Enabled & AXIS_ENABLE_LAST) != 0, ap_uint<1>)
    _HLS_SIGNAL(id, AXIS_ENABLE_ID, IdWidth > 0, ap_uint<IdWidth>)
    _HLS_SIGNAL(dest, AXIS_ENABLE_DEST, DestWidth > 0, ap_uint<DestWidth>)
    _AP_FUNCTION void keep_all() { keep = -1; }
};

template <class Data, uint8_t Enabled = AXIS_ENABLE_DATA, bool Strict = true>
using axis_data = axis<Data, 0, 0, 0, Enabled, Strict>;

template <size_t UserWidth, uint8_t Enabled = AXIS_ENABLE_USER, bool Strict = true>
using axis_user = axis<void, UserWidth, 0, 0, Enabled, Strict>;

} // namespace hls

template <size_t Width, size_t UserWidth = 0, size_t IdWidth = 0, size_t DestWidth = 0,
          uint8_t Enabled = AXIS_ENABLE_KEEP | AXIS_ENABLE_LAST | AXIS_ENABLE_STRB, bool Strict = false>
using ap_axis = hls::axis<ap_int<Width>, UserWidth, IdWidth, DestWidth, Enabled, Strict>;

template <size_t Width, size_t UserWidth = 0, size_t IdWidth = 0, size_t DestWidth = 0,
          uint8_t Enabled = AXIS_ENABLE_KEEP | AXIS_ENABLE_LAST | AXIS_ENABLE_STRB, bool Strict = false>
using ap_axiu = hls::axis<ap_uint<Width>, UserWidth, IdWidth, DestWidth, Enabled, Strict>;

template <size_t Width, size_t UserWidth = 0, size_t IdWidth = 0, size_t DestWidth = 0> struct qdma_axis {
    static_assert(UserWidth + IdWidth + DestWidth == 0, "stallscope: a qdma_axis has no user, id or dest: give 0");
    _HLS_SIGNAL(data, AXIS_ENABLE_DATA, true, ap_uint<Width>)
    _HLS_SIGNAL(keep, AXIS_ENABLE_KEEP, true, ap_uint<(Width + 7) / 8>)
    _HLS_SIGNAL(last, AXIS_ENABLE_LAST, true, ap_uint<1>)
    _AP_FUNCTION void keep_all() { keep = -1; }
};

#undef _HLS_SIGNAL
