#pragma once

// A compilation unit: its tree of entries, and the strings, lists, addresses and lines that they refer to.

#include "base/key_index.h"
#include "formats/dwarf/buffer.h"
#include "formats/dwarf/constants.h"
#include "formats/dwarf/expression.h"
#include "formats/dwarf/line_program.h"
#include "formats/dwarf/lists.h"

#include <cstdint>

#include <span>
#include <string>
#include <string_view>

#include <vector>

namespace r2rscope::dwarf {

class Unit {
public:
  static constexpr Die root{0};

  /// `base` becomes the root's DW_AT_low_pc. Lists are shortest when it is the unit's lowest address.
  Unit(const Encoding& encoding, std::string name, std::string folder, Address base);

  /// Makes room for about so many entries.
  void reserve(size_t entries);

  const Encoding& encoding() const { return encoding_; }
  LineProgram& lines() { return lines_; }

  /// Entries and attributes can be added in any order. Each keeps its place among its siblings.
  Die add(Die parent, Tag tag);

  void set_flag(Die die, Attribute name) { set(die, name, Form::flag_present, 0, 0); }
  void set_number(Die die, Attribute name, uint64_t value) { set(die, name, Form::udata, value, uleb_size(value)); }
  void set_signed(Die die, Attribute name, int64_t value) {
    set(die, name, Form::sdata, static_cast<uint64_t>(value), sleb_size(value));
  }
  void set_address(Die die, Attribute name, Address address);
  /// Kept in the entry, for text that is seldom repeated.
  void set_text(Die die, Attribute name, std::string_view text);
  /// Kept in .debug_str, once for the unit.
  void set_shared_text(Die die, Attribute name, std::string_view text);
  void set_block(Die die, Attribute name, std::span<const uint8_t> bytes);
  void set_expression(Die die, Attribute name, const Expression& expression);
  void set_reference(Die die, Attribute name, Die target);
  /// To an entry of a unit that was written to the same Sections, by its `offset_of`.
  void set_outside_reference(Die die, Attribute name, uint64_t offset) {
    set(die, name, Form::ref_addr, offset, encoding_.offset_size);
  }
  /// Starts a location list, for the caller to add to and end.
  ListTable& begin_locations(Die die, Attribute name);
  /// The entry's code, as DW_AT_low_pc and DW_AT_high_pc or as a range list. The root's goes in .debug_aranges too.
  void set_code(Die die, std::span<const Range> ranges);

  /// Adds an address to .debug_addr, and returns the operand for DW_OP_addrx and its kin.
  uint64_t address_index(Address address);

  /// Lays the unit out, appends it to the sections, and checks that each entry is where the layout put it. Call once.
  void write(Sections& out);
  /// In .debug_info, once the unit is written.
  uint64_t offset_of(Die die) const { return start_ + offsets_.at(static_cast<size_t>(die)); }

private:
  /// Ends a chain. Neither the root nor the first attribute follows anything.
  static constexpr uint32_t none = 0;

  /// A tag and the names and forms of some attributes. Shapes make a tree, in which a child has one more attribute.
  struct Shape {
    /// The tag, or the last attribute's name and form.
    uint32_t step = 0;
    uint32_t parent = none;
    uint32_t first_child = none;
    uint32_t next_sibling = none;
    /// The child that was last asked for, and its step.
    uint32_t likely_step = 0;
    uint32_t likely_child = none;
    /// Of its abbreviations for entries without children and with them, once they are written.
    std::array<uint32_t, 2> codes{};
  };

  struct Entry {
    /// Of its values.
    uint64_t size = 0;
    uint32_t shape = 0;
    uint32_t parent = 0;
    uint32_t first_child = none;
    uint32_t last_child = none;
    uint32_t next_sibling = none;
    uint32_t first_value = none;
    uint32_t last_value = none;
  };

  struct Value {
    /// For an address, text, block or expression: where its encoded form starts in `encoded_`.
    uint64_t number = 0;
    uint32_t size = 0;
    uint32_t next = none;
    Form form{};
    /// What a section offset points into.
    Section section = Section::info;
  };

  Entry& entry(Die die);
  uint32_t find_shape(uint32_t shape, uint32_t step);
  uint32_t next_shape(uint32_t shape, uint32_t step);
  /// `size` is what it will take in the entry.
  Value& set(Die die, Attribute name, Form form, uint64_t number, uint32_t size);
  void set_encoded(Die die, Attribute name, Form form, size_t start);
  void set_offset(Die die, Attribute name, Section section, uint64_t offset);
  /// Calls `visit` for each entry in stored order, and `close` where a list of children ends.
  template <class Visit, class Close> void walk(const Visit& visit, const Close& close);
  uint64_t lay_out(Buffer& abbreviations);
  void write_shape(Buffer& out, uint32_t shape, bool has_children) const;
  void write_value(Buffer& out, const Value& value, const SectionStarts& starts) const;
  void write_entries(Buffer& out, uint64_t size, const SectionStarts& starts);
  void write_addresses(Buffer& out);

  Encoding encoding_;
  std::string name_;
  std::string folder_;
  /// The first is the root of their tree, and has not even a tag.
  std::vector<Shape> shapes_;
  std::vector<Entry> entries_;
  std::vector<Value> values_;
  Buffer encoded_;
  Buffer strings_;
  KeyIndex string_offsets_;
  ListTable locations_;
  ListTable ranges_;
  LineProgram lines_;
  std::vector<Address> addresses_;
  std::vector<SegmentedRange> code_;
  /// Of each entry, from the start of the unit.
  std::vector<uint64_t> offsets_;
  uint64_t start_ = 0;
};

} // namespace r2rscope::dwarf
