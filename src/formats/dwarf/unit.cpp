#include "formats/dwarf/unit.h"

#include "base/error.h"

namespace r2rscope::dwarf {
namespace {

constexpr uint8_t unit_type_compile = 1;

void require_position(uint64_t actual, uint64_t planned) {
  if (actual != planned) {
    fail(Problem::output, "DWARF: ", actual, " bytes of a unit were written where ", planned, " were laid out");
  }
}

} // namespace

Unit::Unit(const Encoding& encoding, std::string name, std::string folder, Address base)
    : encoding_(encoding), name_(std::move(name)), folder_(std::move(folder)), shapes_(1), entries_(1), values_(1),
      locations_(Section::locations, encoding, base), ranges_(Section::ranges, encoding, base), lines_(encoding) {
  entries_.front().shape = next_shape(0, static_cast<uint16_t>(Tag::compile_unit));
  set_text(root, Attribute::name, name_);
  set_text(root, Attribute::comp_dir, folder_);
  set_address(root, Attribute::low_pc, base);
}

Unit::Entry& Unit::entry(Die die) {
  if (static_cast<size_t>(die) >= entries_.size()) {
    fail(Problem::usage, "DWARF: an entry belongs to another unit");
  }
  return entries_[static_cast<size_t>(die)];
}

void Unit::reserve(size_t entries) {
  entries_.reserve(entries);
  values_.reserve(entries * 4);
  encoded_.reserve(entries * 32);
}

inline uint32_t Unit::next_shape(uint32_t shape, uint32_t step) {
  if (shapes_[shape].likely_step != step || step == 0) [[unlikely]] {
    const uint32_t child = find_shape(shape, step);
    shapes_[shape].likely_step = step;
    shapes_[shape].likely_child = child;
  }
  return shapes_[shape].likely_child;
}

uint32_t Unit::find_shape(uint32_t shape, uint32_t step) {
  for (uint32_t child = shapes_[shape].first_child; child != none; child = shapes_[child].next_sibling) {
    if (shapes_[child].step == step) {
      return child;
    }
  }
  const auto added = static_cast<uint32_t>(shapes_.size());
  shapes_.push_back({step, shape, none, shapes_[shape].first_child});
  return shapes_[shape].first_child = added;
}

Die Unit::add(Die parent, Tag tag) {
  const auto index = static_cast<uint32_t>(entries_.size());
  Entry& owner = entry(parent);
  (owner.last_child == none ? owner.first_child : entries_[owner.last_child].next_sibling) = index;
  owner.last_child = index;
  Entry& added = entries_.emplace_back();
  added.shape = next_shape(0, static_cast<uint16_t>(tag));
  added.parent = static_cast<uint32_t>(parent);
  return Die{index};
}

Unit::Value& Unit::set(Die die, Attribute name, Form form, uint64_t number, uint32_t size) {
  const auto index = static_cast<uint32_t>(values_.size());
  Entry& owner = entry(die);
  (owner.last_value == none ? owner.first_value : values_[owner.last_value].next) = index;
  owner.last_value = index;
  owner.size += size;
  owner.shape = next_shape(owner.shape, (uint32_t{static_cast<uint16_t>(name)} << 8) | static_cast<uint8_t>(form));
  Value& value = values_.emplace_back();
  value.number = number;
  value.size = size;
  value.form = form;
  return value;
}

void Unit::set_encoded(Die die, Attribute name, Form form, size_t start) {
  if (encoded_.size() - start > UINT32_MAX) {
    fail(Problem::limit, "DWARF: an attribute has more than 4 GiB");
  }
  set(die, name, form, start, static_cast<uint32_t>(encoded_.size() - start));
}

void Unit::set_offset(Die die, Attribute name, Section section, uint64_t offset) {
  set(die, name, section == Section::str ? Form::strp : Form::sec_offset, offset, encoding_.offset_size).section =
      section;
}

void Unit::set_address(Die die, Attribute name, Address address) {
  const size_t start = encoded_.size();
  encoded_.address(address, encoding_.address_size);
  set_encoded(die, name, Form::addr, start);
}

void Unit::set_text(Die die, Attribute name, std::string_view text) {
  const size_t start = encoded_.size();
  encoded_.c_string(text);
  set_encoded(die, name, Form::string, start);
}

void Unit::set_shared_text(Die die, Attribute name, std::string_view text) {
  uint32_t& offset = string_offsets_[text];
  if (offset == KeyIndex::absent) {
    const auto start = static_cast<uint32_t>(strings_.size());
    strings_.c_string(text);
    offset = start;
  }
  set_offset(die, name, Section::str, offset);
}

void Unit::set_block(Die die, Attribute name, std::span<const uint8_t> bytes) {
  const size_t start = encoded_.size();
  encoded_.uleb(bytes.size());
  encoded_.append(bytes);
  set_encoded(die, name, Form::block, start);
}

void Unit::set_expression(Die die, Attribute name, const Expression& expression) {
  const size_t start = encoded_.size();
  encoded_.uleb(expression.encoded().size());
  encoded_.splice(expression.encoded());
  set_encoded(die, name, Form::exprloc, start);
}

void Unit::set_reference(Die die, Attribute name, Die target) {
  entry(target);
  set(die, name, encoding_.offset_size == 8 ? Form::ref8 : Form::ref4, static_cast<uint64_t>(target),
      encoding_.offset_size);
}

ListTable& Unit::begin_locations(Die die, Attribute name) {
  set_offset(die, name, Section::locations, locations_.position());
  return locations_;
}

void Unit::set_code(Die die, std::span<const Range> ranges) {
  if (die != root && ranges.size() == 1) {
    set_address(die, Attribute::low_pc, ranges.front().start);
    set_number(die, Attribute::high_pc, ranges.front().size);
    return;
  }
  set_offset(die, Attribute::ranges, Section::ranges, ranges_.position());
  for (const Range& range : ranges) {
    ranges_.add(range);
    if (die == root) {
      code_.push_back({range});
    }
  }
  ranges_.end_list();
}

uint64_t Unit::address_index(Address address) {
  addresses_.push_back(address);
  return addresses_.size() - 1;
}

template <class Visit, class Close> void Unit::walk(const Visit& visit, const Close& close) {
  uint32_t index = 0;
  do {
    visit(index, entries_[index]);
    if (entries_[index].first_child != none) {
      index = entries_[index].first_child;
      continue;
    }
    for (; index != 0 && entries_[index].next_sibling == none; index = entries_[index].parent) {
      close();
    }
    index = entries_[index].next_sibling;
  } while (index != none);
}

void Unit::write_shape(Buffer& out, uint32_t shape, bool has_children) const {
  const Shape& last = shapes_[shape];
  if (last.parent == none) {
    out.uleb(last.step);
    out.byte(has_children ? 1 : 0);
  } else {
    write_shape(out, last.parent, has_children);
    out.uleb(last.step >> 8);
    out.byte(static_cast<uint8_t>(last.step));
  }
}

/// Gives each entry its abbreviation and offset, and returns the size of the unit.
uint64_t Unit::lay_out(Buffer& abbreviations) {
  const uint64_t length_size = encoding_.offset_size == 8 ? 12 : 4;
  uint64_t position = length_size + encoding_.offset_size + (encoding_.version >= 5 ? 4 : 3);
  uint32_t code_count = 0;
  offsets_.resize(entries_.size());
  const auto place = [&](uint32_t index, const Entry& each) {
    uint32_t& code = shapes_[each.shape].codes[each.first_child != none ? 1 : 0];
    if (code == 0) {
      code = ++code_count;
      abbreviations.uleb(code);
      write_shape(abbreviations, each.shape, each.first_child != none);
      abbreviations.zeros(2);
    }
    offsets_[index] = position;
    position += uleb_size(code) + each.size;
  };
  walk(place, [&] { ++position; });
  abbreviations.byte(0);
  return position;
}

void Unit::write_value(Buffer& out, const Value& value, const SectionStarts& starts) const {
  switch (value.form) {
  case Form::flag_present: break;
  case Form::udata: out.uleb(value.number); break;
  case Form::sdata: out.sleb(static_cast<int64_t>(value.number)); break;
  case Form::ref4:
  case Form::ref8: out.fixed(offsets_[value.number], encoding_.offset_size); break;
  case Form::ref_addr: out.section_offset(Section::info, value.number, encoding_.offset_size); break;
  case Form::strp:
  case Form::sec_offset:
    out.section_offset(value.section, starts.at(static_cast<size_t>(value.section)) + value.number,
                       encoding_.offset_size);
    break;
  default: out.splice(encoded_, value.number, value.number + value.size);
  }
}

void Unit::write_entries(Buffer& out, uint64_t size, const SectionStarts& starts) {
  start_ = out.size();
  out.reserve(size);
  const size_t contents = out.begin_length(encoding_.offset_size);
  out.fixed(encoding_.version, 2);
  if (encoding_.version >= 5) {
    out.byte(unit_type_compile);
    out.byte(encoding_.address_size);
  }
  out.section_offset(Section::abbrev, starts[static_cast<size_t>(Section::abbrev)], encoding_.offset_size);
  if (encoding_.version < 5) {
    out.byte(encoding_.address_size);
  }
  const auto write_entry = [&](uint32_t index, const Entry& each) {
    require_position(out.size() - start_, offsets_[index]);
    out.uleb(shapes_[each.shape].codes[each.first_child != none ? 1 : 0]);
    for (uint32_t at = each.first_value; at != none; at = values_[at].next) {
      write_value(out, values_[at], starts);
    }
  };
  walk(write_entry, [&] { out.byte(0); });
  require_position(out.size() - start_, size);
  out.end_length(contents, encoding_.offset_size);
}

void Unit::write_addresses(Buffer& out) {
  // GNU's forerunner of the section has no header.
  const bool has_header = encoding_.version >= 5;
  const size_t table = out.size();
  const size_t contents = has_header ? begin_table(out, encoding_) : 0;
  set_offset(root, has_header ? Attribute::addr_base : Attribute::gnu_addr_base, Section::addr, out.size() - table);
  for (const Address address : addresses_) {
    out.address(address, encoding_.address_size);
  }
  if (has_header) {
    out.end_length(contents, encoding_.offset_size);
  }
}

void Unit::write(Sections& out) {
  SectionStarts starts{};
  for (size_t index = 0; index < section_count; ++index) {
    starts.at(index) = out[static_cast<Section>(index)].size();
  }
  if (!lines_.empty()) {
    set_offset(root, Attribute::stmt_list, Section::line, 0);
    lines_.write(out[Section::line], folder_, name_);
  }
  if (!addresses_.empty()) {
    write_addresses(out[Section::addr]);
  }
  write_entries(out[Section::info], lay_out(out[Section::abbrev]), starts);
  out[Section::str].splice(strings_);
  locations_.write(out[Section::locations]);
  ranges_.write(out[Section::ranges]);
  for (const Section section : {Section::info, Section::locations}) {
    out[section].resolve_dies(starts.at(static_cast<size_t>(section)), offsets_, start_);
  }
  if (!code_.empty()) {
    write_address_ranges(out[Section::aranges], encoding_, start_, code_);
  }
}

} // namespace r2rscope::dwarf
