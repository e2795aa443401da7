#pragma once

// The little of ELF that telling .NET's native files apart, and reading cores and companions, needs (the System V ABI,
// chapters 4 and 5).

#include "base/bytes.h"

#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

class ElfFile {
public:
  static constexpr uint32_t load_segment = 1;
  static constexpr uint32_t note_segment = 4;

  struct Segment {
    uint32_t type = 0;
    uint64_t offset = 0;
    uint64_t address = 0;
    /// In the file.
    uint64_t size = 0;
  };

  struct Symbol {
    uint64_t address = 0;
    uint64_t size = 0;
  };

  struct Function {
    uint64_t address = 0;
    uint64_t size = 0;
    std::string_view name;
  };

  /// Little-endian ELF only, as on every target of .NET that precompiles.
  static bool has_signature(Bytes file);
  explicit ElfFile(Bytes file);

  /// It names a dynamic loader, which libraries do not.
  bool is_program() const;
  bool is_core() const { return file_.read<uint16_t>(0x10) == 4; }
  size_t word_size() const { return is_wide_ ? 8 : 4; }
  bool has_section(std::string_view name) const { return section_header(name).has_value(); }
  /// Where the last segment or the section table ends.
  uint64_t expected_size() const;
  std::vector<Segment> segments() const;
  /// Those of .symtab that have a size.
  std::vector<Symbol> symbols() const;
  /// Those of .symtab, or without that of .dynsym.
  std::vector<Function> functions() const;
  /// Empty, and 0, if there is no such section.
  Bytes section(std::string_view name) const;
  uint64_t section_address(std::string_view name) const;
  /// The names and addresses of the dynamic symbols that it defines.
  std::vector<std::pair<std::string_view, uint64_t>> exports() const;
  std::optional<uint64_t> find_export(std::string_view name) const;

private:
  std::optional<Bytes> section_header(std::string_view name) const;
  uint64_t word(Bytes bytes, size_t narrow_offset, size_t wide_offset) const;
  uint16_t header_field(size_t narrow_offset) const;

  Bytes file_;
  bool is_wide_;
};

} // namespace r2rscope
