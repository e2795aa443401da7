#pragma once

// 64-bit Mach-O, in which .NET 11 can put a composite (Apple's mach-o/loader.h and nlist.h).

#include "base/address_map.h"
#include "base/bytes.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

class MachOFile {
public:
  static bool has_signature(Bytes file);
  /// Reads the load commands only.
  explicit MachOFile(Bytes file);

  uint32_t cpu() const { return cpu_; }
  bool is_object() const { return type_ == 1; }
  bool is_program() const { return type_ == 2; }
  bool has_section(std::string_view name) const;
  /// Addresses count from the file's header.
  const AddressMap& addresses() const { return addresses_; }
  /// A defined symbol, by its C name.
  std::optional<Rva> find_symbol(std::string_view name) const;

private:
  uint32_t cpu_ = 0;
  uint32_t type_ = 0;
  std::vector<std::string_view> sections_;
  Bytes symbols_;
  Bytes strings_;
  AddressMap addresses_;
};

} // namespace r2rscope
