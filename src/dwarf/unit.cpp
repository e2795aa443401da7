#include "dwarf/unit.h"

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
    : encoding_(encoding), name_(std::move(name)), folder_(std::move(folder)), entries_{{Tag::compile_unit}},
      values_(1), locations_(Section::locations, encoding, base), ranges_(Section::ranges, encoding, base),
      lines_(encoding) {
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

Die Unit::add(Die parent, Tag tag) {
  const auto index = static_cast<uint32_t>(entries_.size());
  Entry& owner = entry(parent);
  (owner.last_child == none ? owner.first_child : entries_[owner.last_child].next_sibling) = index;
  owner.last_child = index;
  entries_.push_back({tag, static_cast<uint32_t>(parent)});
  return Die{index};
}

Unit::Value& Unit::set(Die die, Attribute name, Form form, uint64_t number) {
  const auto index = static_cast<uint32_t>(values_.size());
  Entry& owner = entry(die);
  (owner.last_value == none ? owner.first_value : values_[owner.last_value].next) = index;
  owner.last_value = index;
  return values_.emplace_back(Value{number, 0, none, name, form});
}

void Unit::set_encoded(Die die, Attribute name, Form form, size_t start) {
  if (encoded_.size() - start > UINT32_MAX) {
    fail(Problem::limit, "DWARF: an attribute has more than 4 GiB");
  }
  set(die, name, form, start).encoded_size = static_cast<uint32_t>(encoded_.size() - start);
}

void Unit::set_offset(Die die, Attribute name, Section section, uint64_t offset) {
  set(die, name, section == Section::str ? Form::strp : Form::sec_offset, offset).section = section;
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
  auto known = string_offsets_.find(text);
  if (known == string_offsets_.end()) {
    const size_t start = strings_.size();
    strings_.c_string(text);
    known = string_offsets_.emplace(text, start).first;
  }
  set_offset(die, name, Section::str, known->second);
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
  set(die, name, encoding_.offset_size == 8 ? Form::ref8 : Form::ref4, static_cast<uint64_t>(target));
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

uint64_t Unit::size_of(const Value& value) const {
  switch (value.form) {
  case Form::udata: return uleb_size(value.number);
  case Form::sdata: return sleb_size(static_cast<int64_t>(value.number));
  case Form::strp:
  case Form::ref_addr:
  case Form::ref4:
  case Form::ref8:
  case Form::sec_offset: return encoding_.offset_size;
  default: return value.encoded_size;
  }
}

/// Gives each entry its abbreviation and offset, and returns the size of the unit.
uint64_t Unit::lay_out(Buffer& abbreviations) {
  const uint64_t length_size = encoding_.offset_size == 8 ? 12 : 4;
  uint64_t position = length_size + encoding_.offset_size + (encoding_.version >= 5 ? 4 : 3);
  TextMap codes;
  Buffer shape;
  offsets_.resize(entries_.size());
  const auto place = [&](uint32_t index, Entry& each) {
    offsets_[index] = position;
    shape.clear();
    shape.uleb(static_cast<uint16_t>(each.tag));
    shape.byte(each.first_child != none ? 1 : 0);
    for (uint32_t at = each.first_value; at != none; at = values_[at].next) {
      shape.uleb(static_cast<uint16_t>(values_[at].name));
      shape.byte(static_cast<uint8_t>(values_[at].form));
      position += size_of(values_[at]);
    }
    const std::string_view key(reinterpret_cast<const char*>(shape.bytes().data()), shape.size());
    auto known = codes.find(key);
    if (known == codes.end()) {
      known = codes.emplace(key, codes.size() + 1).first;
      abbreviations.uleb(known->second);
      abbreviations.splice(shape);
      abbreviations.zeros(2);
    }
    each.abbreviation = known->second;
    position += uleb_size(each.abbreviation);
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
  default: out.splice(encoded_, value.number, value.number + value.encoded_size);
  }
}

void Unit::write_entries(Buffer& out, uint64_t size, const SectionStarts& starts) {
  start_ = out.size();
  if (start_ == 0) {
    out.reserve(size);
  }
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
    out.uleb(each.abbreviation);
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
