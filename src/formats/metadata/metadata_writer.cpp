#include "formats/metadata/metadata_writer.h"

#include <algorithm>
#include <utf8/checked.h>

namespace r2rscope {
namespace {

/// For a row, or an offset in the heap of string literals.
Token token_to_write(Table table, size_t place) {
  if (place >= max_row) {
    fail(Problem::limit, "the metadata to write has more than a token can count");
  }
  return make_token(table, static_cast<uint32_t>(place));
}

} // namespace

void write_compressed_number(ByteWriter& out, size_t value) {
  if (value < 0x80) {
    out.big_endian(value, 1);
  } else if (value < 0x4000) {
    out.big_endian(value | 0x8000, 2);
  } else if (value < 0x2000'0000) {
    out.big_endian(value | 0xc000'0000, 4);
  } else {
    fail(Problem::limit, "metadata cannot hold the number ", value);
  }
}

uint32_t MetadataWriter::Heap::add(std::string_view stored) {
  const auto [entry, is_new] = offsets.try_emplace(std::string(stored), static_cast<uint32_t>(bytes.size()));
  if (is_new) {
    bytes.append(stored);
  }
  return entry->second;
}

uint32_t MetadataWriter::Heap::add_counted(std::string_view contents) {
  ByteWriter stored;
  write_compressed_number(stored, contents.size());
  stored.append(contents);
  return add(stored.chars());
}

MetadataWriter::MetadataWriter() {
  string("");
  blob("");
  user_strings_.add_counted("");
}

uint32_t MetadataWriter::string(std::string_view text) { return strings_.add(concat(text, '\0')); }

uint32_t MetadataWriter::blob(std::string_view bytes) { return blobs_.add_counted(bytes); }

Token MetadataWriter::user_string(std::string_view text) {
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::u16string units;
  utf8::utf8to16(valid.begin(), valid.end(), std::back_inserter(units));
  ByteWriter stored;
  std::ranges::for_each(units, [&](char16_t unit) { stored.write(unit); });
  stored.byte(units.size() != valid.size() ? 1 : 0); // Whether it has more than ASCII.
  return token_to_write(Table::user_string, user_strings_.add_counted(stored.chars()));
}

Token MetadataWriter::row(Table table, const Cells& cells) {
  std::vector<Cells>& rows = tables_.at(static_cast<size_t>(table));
  const auto [entry, is_new] = tokens_.try_emplace({table, cells}, token_to_write(table, rows.size() + 1));
  if (is_new) {
    rows.push_back(cells);
  }
  return entry->second;
}

void MetadataWriter::write_cell(ByteWriter& out, const ColumnType& type, uint32_t cell) const {
  if (type.kind == ColumnType::Kind::index) {
    const auto bits = static_cast<unsigned>(std::bit_width(type.targets.size() - 1));
    const bool is_wide = std::ranges::any_of(
        type.targets, [&](Table target) { return tables_.at(static_cast<size_t>(target)).size() >> (16 - bits) != 0; });
    const auto tag = static_cast<size_t>(std::ranges::find(type.targets, table_of(Token{cell})) - type.targets.begin());
    out.little_endian((row_of(Token{cell}) << bits) | (tag % type.targets.size()), is_wide ? 4 : 2);
  } else if (type.kind != ColumnType::Kind::absent) {
    out.little_endian(cell, type.kind == ColumnType::Kind::u16 ? 2 : 4);
  }
}

ByteWriter MetadataWriter::encode_tables() const {
  constexpr uint8_t all_heaps_are_wide = 7;
  uint64_t present = 0;
  for (size_t index = 0; index < table_slots; ++index) {
    present |= tables_[index].empty() ? 0 : uint64_t{1} << index;
  }
  ByteWriter out;
  out.write(std::array<uint8_t, 8>{0, 0, 0, 0, 2, 0, all_heaps_are_wide, 1});
  out.write(present);
  out.write(uint64_t{0}); // None is sorted.
  for (const std::vector<Cells>& rows : tables_) {
    out.little_endian(rows.size(), rows.empty() ? 0 : 4);
  }
  for (size_t index = 0; index < table_slots; ++index) {
    const TableSchema& schema = schema_of(static_cast<Table>(index));
    for (const Cells& cells : tables_[index]) {
      for (size_t column = 0; column < max_columns; ++column) {
        write_cell(out, schema.columns.at(column), cells.at(column));
      }
    }
  }
  return out;
}

std::vector<uint8_t> MetadataWriter::encode(const Guid& mvid) const {
  using namespace std::string_view_literals;
  const ByteWriter tables = encode_tables();
  const auto streams = std::to_array<std::pair<std::string_view, std::span<const uint8_t>>>({
      {"#~", tables.bytes()},
      {"#Strings", strings_.bytes.bytes()},
      {"#US", user_strings_.bytes.bytes()},
      {"#GUID", mvid.bytes},
      {"#Blob", blobs_.bytes.bytes()},
  });

  ByteWriter out;
  out.append("BSJB\1\0\1\0\0\0\0\0\14\0\0\0v4.0.30319\0\0\0\0"sv);
  out.little_endian(streams.size(), 2);
  std::vector<size_t> offset_places;
  for (const auto& [name, contents] : streams) {
    offset_places.push_back(out.size());
    out.write(uint32_t{0});
    out.little_endian(align_up(contents.size(), 4), 4);
    out.append(concat(name, '\0'));
    out.align(4);
  }
  for (size_t index = 0; index < streams.size(); ++index) {
    out.patch(offset_places[index], static_cast<uint32_t>(out.size()));
    out.append(streams.at(index).second);
    out.align(4);
  }
  return out.take();
}

} // namespace r2rscope
