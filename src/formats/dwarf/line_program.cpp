#include "formats/dwarf/line_program.h"

#include "base/error.h"
#include "formats/dwarf/constants.h"

#include <array>

namespace r2rscope::dwarf {
namespace {

namespace lns {
constexpr uint8_t extended = 0;
constexpr uint8_t advance_pc = 2;
constexpr uint8_t advance_line = 3;
constexpr uint8_t set_file = 4;
constexpr uint8_t set_column = 5;
constexpr uint8_t negate_stmt = 6;
constexpr uint8_t set_prologue_end = 10;
constexpr uint8_t set_epilogue_begin = 11;
} // namespace lns

constexpr uint8_t lne_end_sequence = 1;
constexpr uint8_t lne_set_address = 2;
constexpr uint8_t lnct_path = 1;
constexpr uint8_t lnct_directory_index = 2;

constexpr std::array<uint8_t, 12> standard_operand_counts{0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
constexpr unsigned opcode_base = standard_operand_counts.size() + 1;
constexpr int line_base = -3;
constexpr int line_range = 12;

} // namespace

uint32_t LineProgram::file(std::string_view path) {
  if (path.empty()) {
    fail(Problem::usage, "DWARF: a file needs a name");
  }
  const auto [entry, is_new] = file_numbers_.try_emplace(std::string(path), files_.size() + 1);
  if (is_new) {
    files_.emplace_back(path);
  }
  return entry->second;
}

void LineProgram::begin_sequence(Address start) {
  if (in_sequence_) {
    fail(Problem::usage, "DWARF: a line sequence begins inside another");
  }
  in_sequence_ = true;
  // binutils 2.40 starts a version 5 sequence in file 0, so the first row always names its file.
  state_ = {.file = 0};
  program_.append(
      std::array<uint8_t, 3>{lns::extended, static_cast<uint8_t>(1 + encoding_.address_size), lne_set_address});
  program_.address(start, encoding_.address_size);
}

uint64_t LineProgram::distance_to(uint64_t offset) const {
  if (!in_sequence_ || offset < state_.offset) {
    fail(Problem::usage, "DWARF: a line row is out of order, or outside a sequence");
  }
  return offset - state_.offset;
}

void LineProgram::add(const LineRow& row) {
  uint64_t distance = distance_to(row.offset);
  if (row.file - 1 >= files_.size()) {
    fail(Problem::usage, "DWARF: a line row names the unknown file ", row.file);
  }
  if (row.file != state_.file) {
    program_.byte(lns::set_file);
    program_.uleb(row.file);
  }
  if (row.column != state_.column) {
    program_.byte(lns::set_column);
    program_.uleb(row.column);
  }
  // A count of 0 or 1 in place of a branch that could not be predicted.
  program_.little_endian(lns::negate_stmt, row.is_statement != state_.is_statement ? 1 : 0);
  program_.little_endian(lns::set_prologue_end, row.ends_prolog ? 1 : 0);
  program_.little_endian(lns::set_epilogue_begin, row.begins_epilog ? 1 : 0);
  int64_t lines = int64_t{row.line} - state_.line;
  if (lines < line_base || lines >= line_base + line_range) {
    program_.byte(lns::advance_line);
    program_.sleb(std::exchange(lines, 0));
  }
  const uint64_t special = opcode_base + static_cast<uint64_t>(lines - line_base);
  if (distance > (UINT8_MAX - special) / line_range) {
    program_.byte(lns::advance_pc);
    program_.uleb(std::exchange(distance, 0));
  }
  program_.byte(static_cast<uint8_t>(special + (distance * line_range)));
  state_.offset = row.offset;
  state_.file = row.file;
  state_.line = row.line;
  state_.column = row.column;
  state_.is_statement = row.is_statement;
}

void LineProgram::end_sequence(uint64_t size) {
  if (const uint64_t distance = distance_to(size); distance != 0) {
    program_.byte(lns::advance_pc);
    program_.uleb(distance);
  }
  program_.append(std::array<uint8_t, 3>{lns::extended, 1, lne_end_sequence});
  in_sequence_ = false;
}

void LineProgram::write_files(Buffer& out, std::string_view folder, std::string_view name) const {
  if (encoding_.version < 5) {
    out.byte(0); // No folders but the unit's own.
    for (const std::string& path : files_) {
      out.c_string(path);
      out.zeros(3); // Folder, time and size.
    }
    out.byte(0);
    return;
  }
  constexpr auto string = static_cast<uint8_t>(Form::string);
  out.append(std::array<uint8_t, 4>{1, lnct_path, string, 1});
  out.c_string(folder);
  out.append(std::array<uint8_t, 5>{2, lnct_path, string, lnct_directory_index, static_cast<uint8_t>(Form::udata)});
  out.uleb(files_.size() + 1);
  out.c_string(name);
  out.byte(0);
  for (const std::string& path : files_) {
    out.c_string(path);
    out.byte(0);
  }
}

void LineProgram::write(Buffer& out, std::string_view folder, std::string_view name) const {
  if (in_sequence_) {
    fail(Problem::usage, "DWARF: a line sequence was never ended");
  }
  const size_t start = out.begin_length(encoding_.offset_size);
  out.fixed(encoding_.version, 2);
  if (encoding_.version >= 5) {
    out.byte(encoding_.address_size);
    out.byte(0); // No segment selectors.
  }
  out.zeros(encoding_.offset_size);
  const size_t header = out.size();
  // Addresses count bytes, an instruction is one operation, and rows start as statements.
  out.append(std::array<uint8_t, 6>{1, 1, 1, static_cast<uint8_t>(line_base), line_range, opcode_base});
  out.append(standard_operand_counts);
  write_files(out, folder, name);
  out.end_length(header, encoding_.offset_size);
  out.splice(program_);
  out.end_length(start, encoding_.offset_size);
}

} // namespace r2rscope::dwarf
