#include "formats/dwarf/frames.h"

#include "base/error.h"
#include "base/readers.h"

#include <algorithm>
#include <array>

namespace r2rscope::dwarf {
namespace {

namespace cfa {
constexpr uint8_t nop = 0x00;
constexpr uint8_t advance_loc1 = 0x02;
constexpr uint8_t advance_loc2 = 0x03;
constexpr uint8_t advance_loc4 = 0x04;
constexpr uint8_t restore_extended = 0x06;
constexpr uint8_t undefined = 0x07;
constexpr uint8_t same_value = 0x08;
constexpr uint8_t in_register = 0x09;
constexpr uint8_t remember_state = 0x0a;
constexpr uint8_t restore_state = 0x0b;
constexpr uint8_t def_cfa = 0x0c;
constexpr uint8_t def_cfa_register = 0x0d;
constexpr uint8_t def_cfa_offset = 0x0e;
constexpr uint8_t def_cfa_expression = 0x0f;
constexpr uint8_t expression = 0x10;
constexpr uint8_t offset_extended_sf = 0x11;
constexpr uint8_t def_cfa_sf = 0x12;
constexpr uint8_t def_cfa_offset_sf = 0x13;
constexpr uint8_t val_offset_sf = 0x15;
constexpr uint8_t val_expression = 0x16;
constexpr uint8_t aarch64_negate_ra_state = 0x2d;
constexpr uint8_t gnu_args_size = 0x2e;
// These hold an operand in their low six bits.
constexpr uint8_t advance_loc = 0x40;
constexpr uint8_t offset = 0x80;
constexpr uint8_t restore = 0xc0;
constexpr uint32_t largest_packed = 0x3f;
} // namespace cfa

constexpr uint8_t code_pointer = pointer_encoding::pcrel | pointer_encoding::sdata4;

FrameRow run_program(Bytes program, FrameFactors factors, const FrameRow& initial, uint64_t offset) {
  constexpr size_t most_remembered = 64;
  FrameRow row = initial;
  std::vector<FrameRow> remembered;
  ByteReader reader(program.as("frame rules"));
  const int64_t factor = factors.data;
  const auto number = [&] { return static_cast<uint32_t>(reader.leb128()); };
  const auto restore = [&](uint32_t reg) {
    row.saved.erase(reg);
    if (initial.saved.contains(reg)) {
      row.saved[reg] = initial.saved.at(reg);
    }
  };
  for (uint64_t steps = 0; !reader.at_end() && steps * factors.code <= offset;) {
    const uint8_t byte = reader.byte();
    const uint32_t packed = byte & cfa::largest_packed;
    switch (byte > cfa::largest_packed ? byte - packed : byte) {
    case cfa::nop:
    case cfa::aarch64_negate_ra_state: break;
    case cfa::gnu_args_size: number(); break;
    case cfa::advance_loc: steps += packed; break;
    case cfa::advance_loc1: steps += reader.byte(); break;
    case cfa::advance_loc2: steps += reader.read<uint16_t>(); break;
    case cfa::advance_loc4: steps += reader.read<uint32_t>(); break;
    case cfa::def_cfa_register: row.cfa_register = number(); break;
    case cfa::same_value: row.saved.erase(number()); break;
    case cfa::def_cfa: row.cfa_register = number(); [[fallthrough]];
    case cfa::def_cfa_offset: row.cfa_offset = number(); break;
    case cfa::def_cfa_sf: row.cfa_register = number(); [[fallthrough]];
    case cfa::def_cfa_offset_sf: row.cfa_offset = read_signed(reader) * factor; break;
    case cfa::offset: row.saved[packed] = number() * factor; break;
    case cfa::offset_extended_sf: {
      const uint32_t reg = number();
      row.saved[reg] = read_signed(reader) * factor;
      break;
    }
    case cfa::undefined: row.saved[number()] = std::nullopt; break;
    case cfa::restore: restore(packed); break;
    case cfa::restore_extended: restore(number()); break;
    case cfa::remember_state:
      if (remembered.size() == most_remembered) {
        reader.fail("remember too many states");
      }
      remembered.push_back(row);
      break;
    case cfa::restore_state:
      if (remembered.empty()) {
        reader.fail("restore a state that was not remembered");
      }
      row = std::move(remembered.back());
      remembered.pop_back();
      break;
    default: reader.fail("have an instruction that is not evaluated");
    }
  }
  return row;
}

} // namespace

int64_t read_signed(ByteReader& reader) {
  const size_t start = reader.position();
  const uint64_t value = reader.leb128();
  const size_t unused = 64 - std::min<size_t>(7 * (reader.position() - start), 64);
  return static_cast<int64_t>(value << unused) >> unused;
}

FrameRow row_at(const StoredRules& rules, uint64_t offset) {
  return run_program(rules.own, rules.factors, run_program(rules.common, rules.factors, {}, offset), offset);
}

FrameRow last_row(const FrameProgram& common, const FrameProgram& program) {
  return row_at({program.factors(), Bytes(common.encoded().bytes()), Bytes(program.encoded().bytes())}, UINT64_MAX);
}

void FrameProgram::clear() {
  bytes_.clear();
  offset_ = 0;
}

void FrameProgram::advance_to(uint64_t offset) {
  if (offset == offset_) {
    return;
  }
  if (offset < offset_ || factors_.code == 0 || offset % factors_.code != 0) {
    fail(Problem::limit, "DWARF: a frame rule at offset ", offset, " is out of order or misaligned");
  }
  const uint64_t distance = (offset - std::exchange(offset_, offset)) / factors_.code;
  if (distance <= cfa::largest_packed) {
    bytes_.byte(static_cast<uint8_t>(cfa::advance_loc | distance));
  } else if (distance <= UINT8_MAX) {
    bytes_.byte(cfa::advance_loc1);
    bytes_.fixed(distance, 1);
  } else {
    bytes_.byte(distance <= UINT16_MAX ? cfa::advance_loc2 : cfa::advance_loc4);
    bytes_.fixed(distance, distance <= UINT16_MAX ? 2 : 4);
  }
}

int64_t FrameProgram::factored(int64_t offset) const {
  if (factors_.data == 0 || offset == INT64_MIN || offset % factors_.data != 0) {
    fail(Problem::limit, "DWARF: the frame offset ", offset, " is no multiple of ", factors_.data);
  }
  return offset / factors_.data;
}

void FrameProgram::with_register(uint8_t instruction, uint32_t reg) {
  bytes_.byte(instruction);
  bytes_.uleb(reg);
}

void FrameProgram::add_block(const Expression& expression) {
  const Buffer& encoded = expression.encoded();
  if (std::ranges::any_of(encoded.relocations(),
                          [](const Relocation& each) { return each.kind >= Relocation::Kind::die_in_unit; })) {
    fail(Problem::usage, "DWARF: a frame rule cannot refer to an entry");
  }
  bytes_.uleb(encoded.size());
  bytes_.splice(encoded);
}

void FrameProgram::define_cfa(uint32_t reg, int64_t offset) {
  with_register(offset < 0 ? cfa::def_cfa_sf : cfa::def_cfa, reg);
  offset < 0 ? bytes_.sleb(factored(offset)) : bytes_.uleb(static_cast<uint64_t>(offset));
}

void FrameProgram::define_cfa_register(uint32_t reg) { with_register(cfa::def_cfa_register, reg); }

void FrameProgram::define_cfa_offset(int64_t offset) {
  bytes_.byte(offset < 0 ? cfa::def_cfa_offset_sf : cfa::def_cfa_offset);
  offset < 0 ? bytes_.sleb(factored(offset)) : bytes_.uleb(static_cast<uint64_t>(offset));
}

void FrameProgram::define_cfa(const Expression& expression) {
  bytes_.byte(cfa::def_cfa_expression);
  add_block(expression);
}

void FrameProgram::saved_at(uint32_t reg, int64_t offset) {
  const int64_t slot = factored(offset);
  if (slot >= 0 && reg <= cfa::largest_packed) {
    bytes_.byte(static_cast<uint8_t>(cfa::offset | reg));
    bytes_.uleb(static_cast<uint64_t>(slot));
  } else {
    with_register(cfa::offset_extended_sf, reg);
    bytes_.sleb(slot);
  }
}

void FrameProgram::saved_at(uint32_t reg, const Expression& expression) {
  with_register(cfa::expression, reg);
  add_block(expression);
}

void FrameProgram::value_is(uint32_t reg, int64_t offset) {
  with_register(cfa::val_offset_sf, reg);
  bytes_.sleb(factored(offset));
}

void FrameProgram::value_is(uint32_t reg, const Expression& expression) {
  with_register(cfa::val_expression, reg);
  add_block(expression);
}

void FrameProgram::saved_in(uint32_t reg, uint32_t holder) {
  with_register(cfa::in_register, reg);
  bytes_.uleb(holder);
}

void FrameProgram::same_value(uint32_t reg) { with_register(cfa::same_value, reg); }
void FrameProgram::undefined(uint32_t reg) { with_register(cfa::undefined, reg); }

void FrameProgram::restore(uint32_t reg) {
  reg <= cfa::largest_packed ? bytes_.byte(static_cast<uint8_t>(cfa::restore | reg))
                             : with_register(cfa::restore_extended, reg);
}

void FrameProgram::remember_state() { bytes_.byte(cfa::remember_state); }
void FrameProgram::restore_state() { bytes_.byte(cfa::restore_state); }
void FrameProgram::negate_return_address_state() { bytes_.byte(cfa::aarch64_negate_ra_state); }

FrameTable::FrameTable(Sections& sections, Section section, const Encoding& encoding)
    : out_(sections[section]), is_eh_(section == Section::eh_frame), encoding_(encoding.checked()) {
  if (is_eh_) {
    encoding_.offset_size = 4;
  }
}

void FrameTable::end_entry(size_t start, const FrameProgram& program) {
  out_.splice(program.encoded());
  out_.align(is_eh_ ? 4 : encoding_.address_size); // With DW_CFA_nop.
  out_.end_length(start, encoding_.offset_size);
}

void FrameTable::add_common(const FrameProgram& initial, uint32_t return_address_register) {
  common_ = out_.size();
  has_common_ = true;
  const size_t start = out_.begin_length(encoding_.offset_size);
  out_.fixed_signed(is_eh_ ? 0 : -1, encoding_.offset_size);
  if (is_eh_) {
    out_.byte(1);
    out_.c_string("zR");
  } else {
    out_.append(std::array<uint8_t, 4>{4, 0, encoding_.address_size, 0}); // No augmentation, no segment selectors.
  }
  out_.uleb(initial.factors().code);
  out_.sleb(initial.factors().data);
  if (is_eh_) {
    out_.fixed(return_address_register, 1);
    out_.append(std::array<uint8_t, 2>{1, code_pointer});
  } else {
    out_.uleb(return_address_register);
  }
  end_entry(start, initial);
}

uint64_t FrameTable::add_function(Range code, const FrameProgram& program) {
  if (!has_common_) {
    fail(Problem::usage, "DWARF: a function's frame rules come before any common ones");
  }
  const uint64_t offset = out_.size();
  const size_t start = out_.begin_length(encoding_.offset_size);
  if (is_eh_) {
    out_.fixed(start - common_, 4);
    out_.encoded_address(code.start, code_pointer, encoding_.address_size);
    out_.fixed(code.size, 4);
    out_.byte(0); // No augmentation data.
  } else {
    out_.section_offset(Section::frame, common_, encoding_.offset_size);
    out_.address(code.start, encoding_.address_size);
    out_.fixed(code.size, encoding_.address_size);
  }
  end_entry(start, program);
  return offset;
}

Buffer write_search_table(std::vector<SearchEntry> entries, uint64_t address, uint64_t eh_frame_address) {
  using namespace pointer_encoding;
  if (!std::ranges::is_sorted(entries, {}, &SearchEntry::code)) {
    std::ranges::stable_sort(entries, {}, &SearchEntry::code);
  }
  Buffer out;
  out.reserve(search_table_size(entries.size()));
  out.append(std::array<uint8_t, 4>{1, code_pointer, udata4, datarel | sdata4});
  out.fixed_signed(static_cast<int64_t>(eh_frame_address - address - out.size()), 4);
  out.fixed(entries.size(), 4);
  for (const SearchEntry& entry : entries) {
    out.fixed_signed(static_cast<int64_t>(entry.code - address), 4);
    out.fixed_signed(static_cast<int64_t>(entry.description - address), 4);
  }
  return out;
}

} // namespace r2rscope::dwarf
