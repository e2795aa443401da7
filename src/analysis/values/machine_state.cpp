#include "analysis/values/machine_state.h"

#include "base/limits.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace r2rscope {

const Value& MachineState::operator[](const Holder& holder) const {
  if (!holder.is_slot) {
    return (*this)[holder.reg];
  }
  const auto found = std::ranges::find(slots_, holder, &HeldValue::holder);
  return found != slots_.end() ? found->value : unknown;
}

void MachineState::store(const Holder& slot, uint32_t size, uint32_t pointer_size, const Value& value) {
  forget_slots_if([&](const Holder& each) {
    const int64_t distance = int64_t{each.offset} - slot.offset;
    return each.reg == slot.reg && distance > -int64_t{pointer_size} && std::cmp_less(distance, size);
  });
  if (value.is_known()) {
    // The oldest is the least likely to be read again.
    if (slots_.size() == limits::followed_slots) {
      slots_.erase(slots_.begin());
    }
    slots_.push_back({slot, value});
  }
}

void MachineState::retype(Value reference, const Type& type) {
  if (reference.is_reference() && reference.origin_kind != Origin::Kind::none) {
    for (Value& each : registers_) {
      each.type = each == reference ? &type : each.type;
    }
  }
}

void MachineState::restore(std::span<const HeldValue> saved) {
  known_ = 0;
  slots_.clear();
  for (const HeldValue& each : saved) {
    if (each.holder.is_slot) {
      slots_.push_back(each);
    } else {
      set(each.holder.reg, each.value);
    }
  }
}

void MachineState::save(std::vector<HeldValue>& saved) const {
  for (RegisterSet rest = known_; rest != 0; rest &= rest - 1) {
    const auto reg = static_cast<Register>(std::countr_zero(rest));
    saved.push_back({{reg}, registers_[raw(reg)]});
  }
  saved.insert(saved.end(), slots_.begin(), slots_.end());
}

} // namespace r2rscope
