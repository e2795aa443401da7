// The layout of the runtime's own structures, as it publishes them since .NET 10 (its docs/design/datacontracts).
// A field is named as in `MethodTable.Module`.
#pragma once

#include "sources/process/address_space.h"

#include <map>
#include <optional>

namespace r2rscope {

class Contract {
public:
  /// Throws if the process has no runtime, or one too old to publish where its code is. `memory` must outlive it.
  explicit Contract(const AddressSpace& memory);

  const AddressSpace& memory() const { return memory_; }
  /// Such as `11.0.0`, if it says.
  const std::string& release() const { return release_; }
  /// Those that we use and that have a version which we do not know. Their offsets still hold, but not their rules.
  const std::vector<std::string>& newer_parts() const { return newer_parts_; }

  /// Of a field or a global.
  bool has(std::string_view name) const { return numbers_.contains(name); }
  /// These throw for a name that the runtime does not publish.
  uint64_t offset(std::string_view field) const { return number(field); }
  uint64_t size_of(std::string_view type) const { return number(concat(type, ".!")); }
  /// A constant, or the address of a variable.
  uint64_t global(std::string_view name) const { return number(name); }

  template <class Value> Value read(uint64_t address, std::string_view field) const {
    return memory_.read<Value>(address + offset(field));
  }
  uint64_t pointer(uint64_t address, std::string_view field) const { return read<uint64_t>(address, field); }
  uint64_t variable(std::string_view name) const { return memory_.pointer(global(name)); }

private:
  bool read_descriptor(uint64_t address);
  uint64_t number(std::string_view name) const;

  const AddressSpace& memory_;
  std::map<std::string, uint64_t, std::less<>> numbers_;
  std::string release_;
  std::vector<std::string> newer_parts_;
};

} // namespace r2rscope
