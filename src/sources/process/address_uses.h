#pragma once

#include "sources/process/collected_body.h"

namespace r2rscope {

/// An address outside a body that one of its instructions holds.
struct AddressUse {
  uint32_t native = 0;
  uint64_t address = 0;
  /// The instruction is a call or a jump to the address, or through the pointer there.
  bool is_transfer = false;
  /// It reads or writes there.
  bool is_access = false;
  /// The offset of the next call or jump, and whether that goes through the register that this loads.
  std::optional<uint32_t> next_transfer;
  bool is_for_transfer = false;
};

/// Not shared between threads.
class AddressUseFinder {
public:
  explicit AddressUseFinder(const Target& target);

  /// By offset.
  std::vector<AddressUse> find(const CollectedBody& body);

private:
  AddressMap nowhere_;
  std::unique_ptr<Disassembler> code_;
};

} // namespace r2rscope
