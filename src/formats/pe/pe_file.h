#pragma once

// The PE envelope of a .NET image: headers, sections and directories (Microsoft's "PE Format"), and the CLI header
// (ECMA-335 II.25.3.3).

#include "base/address_map.h"
#include "base/bytes.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace r2rscope {

enum class PeDirectory : uint8_t {
  exports = 0,
  imports = 1,
  resources = 2,
  exceptions = 3,
  certificates = 4,
  relocations = 5,
  debug = 6,
  import_addresses = 12,
  cli = 14,
};

struct CliHeader {
  uint32_t size = 0;
  uint16_t runtime_major = 0;
  uint16_t runtime_minor = 0;
  RvaRange metadata;
  uint32_t flags = 0;
  uint32_t entry_point = 0;
  RvaRange resources;
  RvaRange strong_name;
  RvaRange code_manager_table;
  RvaRange vtable_fixups;
  RvaRange export_jumps;
  RvaRange native_header;

  static constexpr uint32_t il_only = 1;
};

class PeFile {
public:
  /// Whether the file starts as a PE file does. It may still be damaged.
  static bool has_signature(Bytes file);
  /// Reads the headers only. Webcil is taken too: it has the sections, and the CLI and debug directories.
  explicit PeFile(Bytes file);

  uint16_t machine() const { return machine_; }
  bool is_webcil() const { return is_webcil_; }
  bool is_library() const { return is_library_; }
  const AddressMap& addresses() const { return addresses_; }
  /// The size that the section table implies. A smaller file was cut short.
  uint64_t expected_size() const { return expected_size_; }
  /// From the start of the file to the end of the section table.
  Bytes headers() const { return headers_; }
  Rva entry_point() const { return entry_point_; }

  /// Empty if the file has no such directory.
  RvaRange directory(PeDirectory which) const;
  std::optional<CliHeader> cli_header() const;
  std::optional<Rva> find_export(std::string_view name) const;

private:
  void read_pe(Bytes file);

  uint16_t machine_ = 0;
  bool is_library_ = false;
  bool is_webcil_ = false;
  RvaRange webcil_cli_;
  RvaRange webcil_debug_;
  uint64_t expected_size_ = 0;
  Rva entry_point_{};
  Bytes headers_;
  Bytes directories_;
  AddressMap addresses_;
};

} // namespace r2rscope
