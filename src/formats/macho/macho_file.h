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
  /// One of the tables that the linker appends.
  struct LinkData {
    enum class Kind : uint8_t { fixups, symbols, signature };

    Kind kind = Kind::symbols;
    Bytes bytes;
  };

  static bool has_signature(Bytes file);
  /// Reads the load commands only.
  explicit MachOFile(Bytes file);

  uint32_t cpu() const { return cpu_; }
  /// The system that it was linked for, as a PLATFORM_ number; 0 if it does not say.
  uint32_t platform() const { return platform_; }
  bool is_object() const { return type_ == 1; }
  bool is_program() const { return type_ == 2; }
  bool has_section(std::string_view name) const;
  /// Addresses count from the file's header.
  const AddressMap& addresses() const { return addresses_; }
  /// The header and the load commands.
  Bytes headers() const { return headers_; }
  /// As much of each as the file has.
  const std::vector<LinkData>& link_data() const { return link_data_; }
  /// A defined symbol, by its C name.
  std::optional<Rva> find_symbol(std::string_view name) const;
  /// From that symbol to the next, since Mach-O gives no sizes. Empty if either is lacking.
  RvaRange symbol_extent(std::string_view name) const;

private:
  uint32_t cpu_ = 0;
  uint32_t type_ = 0;
  uint32_t platform_ = 0;
  std::vector<std::string_view> sections_;
  Bytes headers_;
  std::vector<LinkData> link_data_;
  Bytes symbols_;
  Bytes strings_;
  AddressMap addresses_;
};

} // namespace r2rscope
