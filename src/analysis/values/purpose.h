#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace r2rscope {

/// What an instruction is there for, as far as following the values tells.
enum class Purpose : uint8_t {
  none,
  /// It reads or writes something that has a name, or takes its address.
  access,
  address,
  null_check,
  bounds_check,
  /// It compares an object's type with a certain one.
  guard,
  write_barrier,
  allocation,
  box,
  /// It calls one method, whose address was looked up.
  call,
  /// What these call depends on an object or a pointer.
  virtual_call,
  delegate_call,
  pointer_call,
};

constexpr std::string_view purpose_name(Purpose purpose) {
  constexpr auto names =
      std::to_array<std::string_view>({"", "access", "address", "null-check", "bounds-check", "guard", "write-barrier",
                                       "allocation", "box", "call", "virtual-call", "delegate-call", "pointer-call"});
  return names.at(static_cast<size_t>(purpose));
}

/// Places in a method's code, however often each runs.
struct Costs {
  /// Boxes are not among them.
  uint32_t allocations = 0;
  uint32_t boxes = 0;
  uint32_t bounds_checks = 0;
  uint32_t indirect_calls = 0;

  void count(Purpose purpose) {
    allocations += purpose == Purpose::allocation ? 1 : 0;
    boxes += purpose == Purpose::box ? 1 : 0;
    bounds_checks += purpose == Purpose::bounds_check ? 1 : 0;
    indirect_calls += purpose >= Purpose::virtual_call ? 1 : 0;
  }
};

} // namespace r2rscope
