// The runtime's descriptors of methods: parts of its RuntimeTypeSystem and CodeVersions contracts.
#pragma once

#include "formats/metadata/token.h"
#include "sources/process/contract.h"

namespace r2rscope {

class MethodDesc {
public:
  /// Throws unless the address could be that of one. `runtime` must outlive it.
  MethodDesc(const Contract& runtime, uint64_t address);

  uint64_t address() const { return address_; }
  uint64_t type() const;
  /// It has row 0 if the method is in no metadata.
  Token token() const;
  uint16_t slot() const { return runtime_.read<uint16_t>(address_, "MethodDesc.Slot"); }
  std::vector<uint64_t> generic_arguments() const;
  bool is_async_variant() const;
  /// A stub, or a DynamicMethod.
  bool is_dynamic() const;
  bool is_p_invoke() const;

  /// Without the optional parts that follow it.
  uint64_t base_size() const;
  /// The first of those parts, if it has it: the cell that callers take its entry point from.
  std::optional<uint64_t> own_slot() const;

  /// In the JIT's words. None if the method does not take part in tiering.
  std::optional<std::string_view> tier_of(uint64_t code) const;

private:
  /// Where its first body starts, or 0.
  uint64_t first_code() const;

  const Contract& runtime_;
  uint64_t address_;
  uint64_t chunk_ = 0;
  uint16_t flags_;
};

/// The method of an EEClass that has this slot.
std::optional<uint64_t> method_in_slot(const Contract& runtime, uint64_t type_class, uint32_t slot);

} // namespace r2rscope
