#include "linux/profile/unwind_rule.h"

namespace r2rscope {

UnwindRule UnwindRule::of(const dwarf::FrameRow& row) {
  // DWARF's numbers.
  constexpr uint32_t rbp = 6;
  constexpr uint32_t rsp = 7;
  constexpr uint32_t return_address = 16;

  if (const auto saved = row.saved.find(return_address); saved != row.saved.end() && !saved->second) {
    return {Base::outermost};
  }
  if (row.cfa_register != rbp && row.cfa_register != rsp) {
    return {};
  }
  UnwindRule rule{row.cfa_register == rbp ? Base::frame_pointer : Base::stack_pointer,
                  static_cast<int32_t>(row.cfa_offset)};
  if (const auto saved = row.saved.find(rbp); saved != row.saved.end()) {
    rule.saved_frame_pointer = saved->second;
  }
  return rule;
}

} // namespace r2rscope
