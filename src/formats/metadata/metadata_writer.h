// Writes the metadata that Metadata reads, for tables that need no sorting.
#pragma once

#include "base/writers.h"
#include "formats/metadata/metadata.h"

#include <map>
#include <string>
#include <unordered_map>

namespace r2rscope {

/// The counterpart of `read_compressed`.
void write_compressed_number(ByteWriter& out, size_t value);

class MetadataWriter {
public:
  /// One for each column: a number, an offset in a heap, or a token.
  using Cells = std::array<uint32_t, max_columns>;

  MetadataWriter();

  /// Each distinct one is stored once, as are rows. A string ends at its first NUL.
  uint32_t string(std::string_view text);
  uint32_t blob(std::string_view bytes);
  Token user_string(std::string_view text);
  Token row(Table table, const Cells& cells);

  /// `mvid` is the one GUID, whose index is 1.
  std::vector<uint8_t> encode(const Guid& mvid) const;

private:
  struct Heap {
    ByteWriter bytes;
    std::unordered_map<std::string, uint32_t> offsets;

    uint32_t add(std::string_view stored);
    uint32_t add_counted(std::string_view contents);
  };

  void write_cell(ByteWriter& out, const ColumnType& type, uint32_t cell) const;
  ByteWriter encode_tables() const;

  Heap strings_;
  Heap blobs_;
  Heap user_strings_;
  std::array<std::vector<Cells>, table_slots> tables_;
  std::map<std::pair<Table, Cells>, Token> tokens_;
};

} // namespace r2rscope
