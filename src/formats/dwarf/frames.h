#pragma once

// Call-frame information: .debug_frame (DWARF 5 section 6.4), and .eh_frame with its search table (the Linux
// Standard Base's "Exception Frames").

#include "base/readers.h"
#include "formats/dwarf/buffer.h"
#include "formats/dwarf/expression.h"
#include "formats/dwarf/lists.h"

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace r2rscope::dwarf {

struct FrameFactors {
  /// Divides every code offset.
  uint32_t code = 1;
  /// Divides the offset of every saved register.
  int32_t data = -1;
};

/// The instructions of one entry. Offsets are given in bytes, and one that its factor does not divide throws.
class FrameProgram {
public:
  explicit FrameProgram(FrameFactors factors) : factors_(factors) {}

  FrameFactors factors() const { return factors_; }
  const Buffer& encoded() const { return bytes_; }
  void clear();

  /// The rules that follow hold from this offset in the function on.
  void advance_to(uint64_t offset);

  void define_cfa(uint32_t reg, int64_t offset);
  void define_cfa_register(uint32_t reg);
  void define_cfa_offset(int64_t offset);
  void define_cfa(const Expression& expression);

  /// The caller's value is in memory at `offset` from the CFA, or at the address that the expression gives.
  void saved_at(uint32_t reg, int64_t offset);
  void saved_at(uint32_t reg, const Expression& expression);
  /// The caller's value is that address itself.
  void value_is(uint32_t reg, int64_t offset);
  void value_is(uint32_t reg, const Expression& expression);
  void saved_in(uint32_t reg, uint32_t holder);
  void same_value(uint32_t reg);
  void undefined(uint32_t reg);
  /// Back to the common entry's rule.
  void restore(uint32_t reg);

  void remember_state();
  void restore_state();
  /// AArch64: the return address has been signed, or authenticated.
  void negate_return_address_state();

private:
  void with_register(uint8_t instruction, uint32_t reg);
  void add_block(const Expression& expression);
  int64_t factored(int64_t offset) const;

  FrameFactors factors_;
  Buffer bytes_;
  uint64_t offset_ = 0;
};

/// The rules at one address.
struct FrameRow {
  uint32_t cfa_register = 0;
  int64_t cfa_offset = 0;
  /// By register: where it is from the CFA, or none if it is lost. The others hold their callers' values.
  std::map<uint32_t, std::optional<int64_t>> saved;
};

/// The instructions of an entry and of its CIE, as a file has them.
struct StoredRules {
  FrameFactors factors;
  Bytes common;
  Bytes own;
};

/// A signed LEB128.
int64_t read_signed(ByteReader& reader);

/// The rules at an offset in the function. Throws as `last_row` does.
FrameRow row_at(const StoredRules& rules, uint64_t offset);

/// The rules that a program ends with. Throws if it has any that a FrameRow cannot hold.
FrameRow last_row(const FrameProgram& common, const FrameProgram& program);

/// Appends entries to .debug_frame or .eh_frame. The latter always has the 32-bit format, which is all that
/// unwinders read.
class FrameTable {
public:
  /// The sections must outlive it.
  FrameTable(Sections& sections, Section section, const Encoding& encoding);

  /// Writes a CIE, which the functions added after it share.
  void add_common(const FrameProgram& initial, uint32_t return_address_register);
  /// Writes an FDE and returns its offset in the section.
  uint64_t add_function(Range code, const FrameProgram& program);

private:
  void end_entry(size_t start, const FrameProgram& program);

  Buffer& out_;
  bool is_eh_;
  Encoding encoding_;
  uint64_t common_ = 0;
  bool has_common_ = false;
};

/// The final addresses of a function and of its FDE.
struct SearchEntry {
  uint64_t code = 0;
  uint64_t description = 0;
};

constexpr uint64_t search_table_size(size_t entries) { return 12 + (uint64_t{8} * entries); }

/// The contents of .eh_frame_hdr, which will lie at `address`.
Buffer write_search_table(std::vector<SearchEntry> entries, uint64_t address, uint64_t eh_frame_address);

} // namespace r2rscope::dwarf
