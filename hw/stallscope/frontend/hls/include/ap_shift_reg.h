// A shift register that can be read at any place.
#pragma once

#include "stallscope/ap_indices.h"

template <class Element, unsigned Depth = 32> class ap_shift_reg {
  public:
    ap_shift_reg() = default;
    constexpr ap_shift_reg(const char *) : Array() {}
    ap_shift_reg(const ap_shift_reg &) = delete;
    ap_shift_reg &operator=(const ap_shift_reg &) = delete;

    // Gives what was at `place` before the shift. The newest element is at 0.
    _AP_FUNCTION Element shift(Element newest, unsigned place = Depth - 1, bool enabled = true) {
        Element found = Array[place];
        if (enabled) {
            move_up(_ap::indices_below<Depth - 1>());
            Array[0] = newest;
        }
        return found;
    }

    _AP_FUNCTION Element read(unsigned place = Depth - 1) const { return Array[place]; }

  protected:
    // Derived classes use this name.
    Element Array[Depth];

  private:
    template <int... Index> _AP_FUNCTION void move_up(_ap::indices<int, Index...>) {
        _AP_FOR_EACH(Array[Depth - 1 - Index] = Array[Depth - 2 - Index]);
    }
};
