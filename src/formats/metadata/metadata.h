#pragma once

// The physical layout of ECMA-335 metadata (II.24): its streams, heaps and table cells. Opening reads only headers.

#include "base/bytes.h"
#include "base/readers.h"
#include "formats/metadata/schema.h"
#include "formats/metadata/token.h"

#include <array>
#include <cstdint>
#include <memory>
#include <ranges>
#include <string_view>
#include <vector>

namespace r2rscope {

/// The unsigned integers of blobs and signatures (II.23.2).
[[gnu::always_inline]] inline uint32_t read_compressed(ByteReader& reader) {
  const uint8_t first = reader.byte();
  if (first < 0x80) [[likely]] {
    return first;
  }
  if (first < 0xc0) {
    return ((first & 0x3fU) << 8) | reader.byte();
  }
  if (first >= 0xe0) {
    reader.bytes().fail(reader.position() - 1, "has a compressed integer that starts with ", Hex{first});
  }
  return static_cast<uint32_t>(reader.big_endian(3, first & 0x3f));
}

struct Guid {
  std::array<uint8_t, 16> bytes{};
  bool operator==(const Guid&) const = default;
};

Text& operator<<(Text& out, const Guid& guid);

/// Rows `first` up to but not including `end`.
struct RowRange {
  uint32_t first = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - first; }
};

class Metadata {
public:
  /// `root` starts at the BSJB signature.
  explicit Metadata(Bytes root);

  uint32_t rows(Table table) const { return layout(table).rows; }

  [[gnu::always_inline]] uint32_t value(Column column, uint32_t row) const {
    const TableLayout& table = layout(column.table);
    if (row - 1 >= table.rows) [[unlikely]] {
      table.bytes.fail(0, "has no row ", row);
    }
    const uint8_t offset = table.offsets[column.index];
    const size_t at = (size_t{row - 1} * table.offsets.back()) + offset;
    return table.offsets[column.index + 1U] - offset == 2 ? table.bytes.read<uint16_t>(at)
                                                          : table.bytes.read<uint32_t>(at);
  }

  /// Not escaped.
  std::string_view string(Column column, uint32_t row) const;
  Bytes blob(Column column, uint32_t row) const { return heap_blob(blobs_, value(column, row)); }
  Bytes blob_at(uint32_t offset) const { return heap_blob(blobs_, offset); }
  Guid guid(Column column, uint32_t row) const;
  Token token(Column column, uint32_t row) const;
  void prefetch_string(Column column, uint32_t row) const {
    __builtin_prefetch(strings_.clip(value(column, row), 0).data());
  }
  void prefetch_blob(Column column, uint32_t row) const {
    __builtin_prefetch(blobs_.clip(value(column, row), 0).data());
  }
  /// For finding text in all names at once. A string column's value is an offset in it.
  Bytes string_heap() const { return strings_; }
  /// UTF-16.
  Bytes user_string(uint32_t offset) const;
  Bytes user_string_heap() const { return user_strings_; }

  /// The rows that a list column such as TypeDef.MethodList starts. They are adjacent unless the metadata has been
  /// edited in place, which leaves a table of pointers to them.
  auto list(Column column, uint32_t row) const {
    const RowRange places = list_places(column, row);
    const Column pointers{listed_table(column), 0};
    const bool is_indirect = pointers.table != schema_of(column.table).columns.at(column.index).targets.front();
    return std::views::iota(places.first, places.end) |
           std::views::transform([=, this](uint32_t place) { return is_indirect ? value(pointers, place) : place; });
  }
  /// The same as rows of the table of pointers, if there is one.
  RowRange list_places(Column column, uint32_t row) const;
  /// For each member, by its row: the row whose list holds it.
  std::vector<uint32_t> list_owners(Column column) const;
  /// The rows that point at `key`, in a table that is sorted by `column`.
  RowRange find_rows(Column column, Token key) const;

  /// Empty for a module that is not an assembly.
  std::string_view assembly_name() const;
  Guid mvid() const { return guid(column::module_mvid, 1); }

  /// Empty unless this is a portable PDB.
  Bytes pdb_stream() const { return pdb_; }

  /// For a token that should name a `wanted` ("type", "member") and does not.
  [[noreturn]] void fail_token(Token token, std::string_view wanted) const;

private:
  struct TableLayout {
    Bytes bytes;
    uint32_t rows = 0;
    /// In a PDB: those that the table has in the assembly, which decide the size of an index.
    uint32_t assembly_rows = 0;
    /// Where each column starts. The last is the size of a row.
    std::array<uint8_t, max_columns + 1> offsets{};
  };

  static Bytes heap_blob(const Bytes& heap, uint32_t offset) {
    ByteReader reader(heap, offset);
    return reader.take(read_compressed(reader));
  }

  const TableLayout& layout(Table table) const { return tables_[static_cast<size_t>(table) % table_slots]; }
  void read_assembly_rows();
  void lay_out_tables(Bytes stream);
  void sort_table(Column key);
  /// The table whose rows a column counts: its target, or the pointers to that.
  Table listed_table(Column column) const;
  unsigned column_size(Column column, uint8_t heap_flags) const;
  /// The first row whose value is at least `bound`.
  uint32_t lower_bound(Column column, uint64_t bound) const;

  Bytes strings_;
  Bytes user_strings_;
  Bytes blobs_;
  Bytes guids_;
  Bytes pdb_;
  std::array<TableLayout, table_slots> tables_;
  /// Sorted copies of the tables that were stored out of order.
  std::vector<std::shared_ptr<const std::vector<uint8_t>>> sorted_tables_;
};

} // namespace r2rscope
