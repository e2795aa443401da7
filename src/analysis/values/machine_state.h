#pragma once

// What the registers and the frame's slots hold at one point.

#include "analysis/values/value.h"
#include "arch/disassembler.h"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

/// A register, or with an offset the slot that lies that far from where it points.
struct Holder {
  Register reg = Register::none;
  bool is_slot = false;
  int32_t offset = 0;

  bool operator==(const Holder&) const = default;
};

struct HeldValue {
  Holder holder;
  Value value;
};

class MachineState {
public:
  const Value& operator[](Register reg) const { return is_known(reg) ? registers_[raw(reg)] : unknown; }
  const Value& operator[](const Holder& holder) const;
  bool is_known(Register reg) const { return (known_ & set_of(reg)) != 0; }

  void set(Register reg, const Value& value) {
    if (raw(reg) < registers_.size()) {
      registers_[raw(reg)] = value;
      known_ = value.is_known() ? known_ | set_of(reg) : known_ & ~set_of(reg);
    }
  }

  void forget(RegisterSet registers) { known_ &= ~registers; }
  /// Of a store of `size` bytes, which is of the value if that is known.
  void store(const Holder& slot, uint32_t size, uint32_t pointer_size, const Value& value);
  template <class Test> void forget_slots_if(const Test& test) {
    std::erase_if(slots_, [&](const HeldValue& each) { return test(each.holder); });
  }

  /// Gives the type to each register that holds the very reference, as far as its origin tells.
  void retype(Value reference, const Type& type);

  void restore(std::span<const HeldValue> saved);
  void save(std::vector<HeldValue>& saved) const;

private:
  static constexpr Value unknown{};

  /// No target has more for integers.
  std::array<Value, 32> registers_;
  RegisterSet known_ = 0;
  std::vector<HeldValue> slots_;
};

} // namespace r2rscope
