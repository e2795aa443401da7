#pragma once

// A unit's line table (DWARF 5 section 6.2).

#include "formats/dwarf/buffer.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace r2rscope::dwarf {

struct LineRow {
  /// From the start of the sequence.
  uint64_t offset = 0;
  uint32_t file = 1;
  /// 0 for code that belongs to no line.
  uint32_t line = 1;
  uint32_t column = 0;
  bool is_statement = true;
  bool ends_prolog = false;
  bool begins_epilog = false;
};

class LineProgram {
public:
  explicit LineProgram(const Encoding& encoding) : encoding_(encoding.checked()) {}

  /// The number of a file, from 1 up in every version. A relative path counts from the unit's folder.
  uint32_t file(std::string_view path);

  void begin_sequence(Address start);
  /// Offsets must not go down within a sequence.
  void add(const LineRow& row);
  /// Its offset, file, line, column and `is_statement`.
  const LineRow& last_row() const { return state_; }
  void end_sequence(uint64_t size);

  bool empty() const { return files_.empty() && program_.size() == 0; }
  /// Version 5 repeats the unit's folder and name.
  void write(Buffer& out, std::string_view folder, std::string_view name) const;

private:
  uint64_t distance_to(uint64_t offset) const;
  void write_files(Buffer& out, std::string_view folder, std::string_view name) const;

  Encoding encoding_;
  std::unordered_map<std::string, uint32_t> file_numbers_;
  std::vector<std::string> files_;
  Buffer program_;
  LineRow state_;
  bool in_sequence_ = false;
};

} // namespace r2rscope::dwarf
