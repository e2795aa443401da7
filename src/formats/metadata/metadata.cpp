#include "formats/metadata/metadata.h"

#include "base/limits.h"
#include "base/search.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace r2rscope {
namespace {

struct TablesHeader {
  uint32_t reserved;
  uint8_t major;
  uint8_t minor;
  uint8_t heap_flags;
  uint8_t padding;
  uint64_t present;
  uint64_t sorted;
};

constexpr uint8_t wide_strings = 1;
constexpr uint8_t wide_guids = 2;
constexpr uint8_t wide_blobs = 4;
// Not in ECMA-335, but the runtime honours it and obfuscators use it.
constexpr uint8_t extra_word = 0x40;

/// The keys of the tables that we search, and whose rows nothing that we read refers to. A `#-` stream need not have
/// them in order.
constexpr std::array lookup_columns{column::attribute_parent,         column::nested_class,
                                    column::class_layout_type,        Column{Table::impl_map, 1},
                                    Column{Table::interface_impl, 0}, column::generic_param_owner};

std::span<const Table> targets_of(Column column) { return schema_of(column.table).columns.at(column.index).targets; }

unsigned tag_bits(std::span<const Table> targets) { return static_cast<unsigned>(std::bit_width(targets.size() - 1)); }

} // namespace

Text& operator<<(Text& out, const Guid& guid) {
  const Bytes bytes(guid.bytes);
  return out << HexDigits{bytes.read<uint32_t>(0), 8} << '-' << HexDigits{bytes.read<uint16_t>(4), 4} << '-'
             << HexDigits{bytes.read<uint16_t>(6), 4} << '-' << HexBytes{bytes.slice(8, 2).span()} << '-'
             << HexBytes{bytes.from(10).span()};
}

Metadata::Metadata(Bytes root) {
  ByteReader reader(root.as("metadata header"), 12);
  if (!root.starts_with("BSJB")) {
    reader.bytes().fail(0, "lacks the BSJB signature");
  }
  reader.take(uint64_t{reader.read<uint32_t>()} + 2); // The version string and the flags.
  Bytes tables = root.slice(0, 0);
  strings_ = user_strings_ = blobs_ = guids_ = tables;
  pdb_ = tables.as("PDB stream");
  for (auto streams = reader.read<uint16_t>(); streams > 0; --streams) {
    const auto offset = reader.read<uint32_t>();
    const Bytes stream = root.as("metadata stream").slice(offset, reader.read<uint32_t>());
    const std::string_view name = root.clip(reader.position(), 32).c_string();
    reader.take(align_up(name.size() + 1, 4));
    if (name == "#Strings") {
      strings_ = stream.as("string heap");
    } else if (name == "#US") {
      user_strings_ = stream.as("string literal heap");
    } else if (name == "#Blob") {
      blobs_ = stream.as("metadata blob");
    } else if (name == "#GUID") {
      guids_ = stream.as("GUID heap");
    } else if (name == "#~" || name == "#-") {
      tables = stream;
    } else if (name == "#Pdb") {
      pdb_ = stream.as("PDB stream");
      read_assembly_rows();
    }
  }
  lay_out_tables(tables.as("metadata tables"));
}

void Metadata::read_assembly_rows() {
  ByteReader reader(pdb_, 24); // After the id and the entry point.
  for (auto present = reader.read<uint64_t>(); present != 0; present &= present - 1) {
    tables_[static_cast<size_t>(std::countr_zero(present))].assembly_rows = reader.read<uint32_t>();
  }
}

void Metadata::lay_out_tables(Bytes stream) {
  ByteReader reader(stream);
  const auto header = reader.read<TablesHeader>();
  for (size_t index = 0; index < table_slots; ++index) {
    tables_[index].rows = ((header.present >> index) & 1) != 0 ? reader.read<uint32_t>() : 0;
  }
  reader.take((header.heap_flags & extra_word) != 0 ? 4 : 0);
  for (size_t index = 0; index < table_slots; ++index) {
    const TableSchema& schema = schema_of(static_cast<Table>(index));
    TableLayout& table = tables_[index];
    if (schema.name == nullptr) {
      // Its rows have no known size. Unknown tables come after all of those that we read.
      table.rows = 0;
      continue;
    }
    for (size_t each = 0; each < max_columns; ++each) {
      table.offsets[each + 1] =
          static_cast<uint8_t>(table.offsets[each] +
                               column_size({static_cast<Table>(index), static_cast<uint8_t>(each)}, header.heap_flags));
    }
    table.bytes = stream.as(schema.name).slice(reader.position(), uint64_t{table.rows} * table.offsets.back());
    reader.take(table.bytes.size());
  }
  for (const Column key : lookup_columns) {
    if (((header.sorted >> static_cast<unsigned>(key.table)) & 1) == 0 && rows(key.table) > 1) {
      sort_table(key);
    }
  }
}

void Metadata::sort_table(Column key) {
  TableLayout& table = tables_[static_cast<size_t>(key.table)];
  std::vector<uint32_t> order(table.rows);
  std::iota(order.begin(), order.end(), 1);
  const auto key_of = [&](uint32_t row) { return value(key, row); };
  if (std::ranges::is_sorted(order, {}, key_of)) {
    return;
  }
  std::ranges::stable_sort(order, {}, key_of);
  std::vector<uint8_t> sorted;
  for (const uint32_t row : order) {
    const Bytes stored = table.bytes.slice(size_t{row - 1} * table.offsets.back(), table.offsets.back());
    sorted.insert(sorted.end(), stored.span().begin(), stored.span().end());
  }
  sorted_tables_.push_back(std::make_shared<const std::vector<uint8_t>>(std::move(sorted)));
  table.bytes = Bytes(*sorted_tables_.back()).as(schema_of(key.table).name);
}

Table Metadata::listed_table(Column column) const {
  const Table target = targets_of(column).front();
  // Each table of pointers comes just before the table that it points into.
  const auto pointers = static_cast<Table>(static_cast<uint8_t>(target) - 1);
  const bool is_list = (column.table == Table::type_def && (target == Table::field || target == Table::method_def)) ||
                       (column.table == Table::method_def && target == Table::param);
  return is_list && rows(pointers) > 0 ? pointers : target;
}

unsigned Metadata::column_size(Column column, uint8_t heap_flags) const {
  const ColumnType& type = schema_of(column.table).columns.at(column.index);
  const auto size = [](bool wide) { return wide ? 4U : 2U; };
  switch (type.kind) {
  case ColumnType::Kind::absent: return 0;
  case ColumnType::Kind::u16: return 2;
  case ColumnType::Kind::u32: return 4;
  case ColumnType::Kind::string: return size((heap_flags & wide_strings) != 0);
  case ColumnType::Kind::guid: return size((heap_flags & wide_guids) != 0);
  case ColumnType::Kind::blob: return size((heap_flags & wide_blobs) != 0);
  case ColumnType::Kind::index: break;
  }
  return size(std::ranges::any_of(type.targets, [&](Table target) {
    return std::max({rows(target), layout(target).assembly_rows, rows(listed_table(column))}) >>
               (16 - tag_bits(type.targets)) !=
           0;
  }));
}

std::string_view Metadata::string(Column column, uint32_t row) const {
  const uint32_t offset = value(column, row);
  const std::string_view rest = strings_.from(offset).chars().substr(0, limits::name_length);
  const std::string_view text = rest.substr(0, rest.find('\0'));
  if (text.size() == limits::name_length) {
    throw strings_.error(Problem::limit, offset,
                         concat("has a name past the limit of ", limits::name_length, " bytes"));
  }
  return text;
}

Guid Metadata::guid(Column column, uint32_t row) const {
  const uint32_t index = value(column, row);
  return index == 0 ? Guid{} : guids_.element<Guid>(index - 1);
}

Token Metadata::token(Column column, uint32_t row) const {
  const std::span<const Table> targets = targets_of(column);
  const uint32_t stored = value(column, row);
  const uint32_t tag = stored & ((1U << tag_bits(targets)) - 1);
  return make_token(tag < targets.size() ? targets[tag] : Table::none, stored >> tag_bits(targets));
}

Bytes Metadata::user_string(uint32_t offset) const {
  const Bytes stored = heap_blob(user_strings_, offset);
  return stored.slice(0, stored.size() & ~size_t{1}); // An odd last byte is a flag.
}

RowRange Metadata::list_places(Column column, uint32_t row) const {
  const uint32_t past_last = rows(listed_table(column)) + 1;
  const uint32_t first = std::clamp(value(column, row), 1U, past_last);
  return {first, row == rows(column.table) ? past_last : std::clamp(value(column, row + 1), first, past_last)};
}

std::vector<uint32_t> Metadata::list_owners(Column column) const {
  const Table members = targets_of(column).front();
  const Table listed = listed_table(column);
  std::vector<uint32_t> by_place;
  by_place.reserve(size_t{rows(listed)} + 1);
  for (uint32_t row = 1; row <= rows(column.table); ++row) {
    by_place.resize(std::max<size_t>(by_place.size(), list_places(column, row).first), row - 1);
  }
  by_place.resize(size_t{rows(listed)} + 1, rows(column.table));
  if (listed == members) {
    return by_place;
  }
  std::vector<uint32_t> owners(size_t{rows(members)} + 1);
  for (uint32_t place = 1; place <= rows(listed); ++place) {
    if (const uint32_t member = value({listed, 0}, place); member < owners.size()) {
      owners[member] = by_place[place];
    }
  }
  return owners;
}

RowRange Metadata::find_rows(Column column, Token key) const {
  const std::span<const Table> targets = targets_of(column);
  const auto tag = static_cast<uint32_t>(std::ranges::find(targets, table_of(key)) - targets.begin());
  const uint32_t stored = (row_of(key) << tag_bits(targets)) | tag;
  const uint32_t first = lower_bound(column, stored);
  const bool found = first <= rows(column.table) && value(column, first) == stored;
  return {first, found ? std::max(first, lower_bound(column, uint64_t{stored} + 1)) : first};
}

uint32_t Metadata::lower_bound(Column column, uint64_t bound) const {
  const auto reached = [&](size_t index) { return value(column, static_cast<uint32_t>(index + 1)) >= bound; };
  return static_cast<uint32_t>(first_index_where(rows(column.table), reached) + 1);
}

void Metadata::fail_token(Token token, std::string_view wanted) const {
  layout(Table::module).bytes.as("metadata tables").fail(0, "have no ", wanted, " with the token ", token);
}

std::string_view Metadata::assembly_name() const {
  return rows(Table::assembly) > 0 ? string(column::assembly_name, 1) : "";
}

} // namespace r2rscope
