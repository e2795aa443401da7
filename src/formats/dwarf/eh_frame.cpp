#include "formats/dwarf/eh_frame.h"

#include "base/readers.h"
#include "base/search.h"

namespace r2rscope::dwarf {
namespace {

/// What a CIE says of the entries that share it.
struct CommonEntry {
  FrameFactors factors;
  uint8_t code_encoding = pointer_encoding::absptr;
  bool has_augmentation = false;
  Bytes rules;
};

/// As it is stored, whatever it counts from.
uint64_t read_encoded(ByteReader& reader, uint8_t encoding) {
  switch (encoding & 0x0f) {
  case pointer_encoding::udata4:
  case pointer_encoding::sdata4: return reader.read<uint32_t>();
  case pointer_encoding::absptr:
  case pointer_encoding::udata8:
  case pointer_encoding::sdata8: return reader.read<uint64_t>();
  default: reader.fail("has a pointer in an encoding that is not read");
  }
}

Bytes entry_at(Bytes entries, uint64_t offset) {
  return entries.slice(offset + sizeof(uint32_t), entries.read<uint32_t>(offset));
}

CommonEntry read_common_entry(Bytes entry) {
  constexpr size_t id_and_version = 5;
  const std::string_view augmentation = entry.c_string(id_and_version);
  ByteReader reader(entry, id_and_version + augmentation.size() + 1);
  CommonEntry common{{static_cast<uint32_t>(reader.leb128()), static_cast<int32_t>(read_signed(reader))}};
  reader.leb128(); // The return address's register.
  common.has_augmentation = augmentation.starts_with('z');
  ByteReader data(reader.take(common.has_augmentation ? reader.leb128() : 0));
  for (const char letter : augmentation) {
    if (letter == 'R') {
      common.code_encoding = data.byte();
    } else if (letter == 'P') {
      read_encoded(data, data.byte());
    } else if (letter == 'L') {
      data.byte();
    }
  }
  common.rules = reader.take(reader.remaining());
  return common;
}

} // namespace

std::optional<DescribedFunction> EhFrame::find(uint64_t address) const {
  constexpr uint8_t usual_encoding = pointer_encoding::datarel | pointer_encoding::sdata4;
  if (table.size() < search_table_size(0) || table.read<uint8_t>(3) != usual_encoding) {
    return std::nullopt;
  }
  const Bytes rows = table.from(search_table_size(0));
  const auto cell = [&](size_t row, size_t column) {
    return table_address + static_cast<uint64_t>(rows.element<int32_t>((2 * row) + column));
  };
  const size_t after = first_index_where(std::min<size_t>(table.read<uint32_t>(8), rows.count<uint64_t>()),
                                         [&](size_t row) { return cell(row, 0) > address; });
  if (after == 0) {
    return std::nullopt;
  }

  const uint64_t start = cell(after - 1, 0);
  const uint64_t offset = cell(after - 1, 1) - entries_address;
  ByteReader reader(entry_at(entries, offset));
  const CommonEntry common = read_common_entry(entry_at(entries, offset + sizeof(uint32_t) - reader.read<uint32_t>()));
  read_encoded(reader, common.code_encoding);
  if (address - start >= read_encoded(reader, common.code_encoding)) {
    return std::nullopt;
  }
  reader.take(common.has_augmentation ? reader.leb128() : 0);
  return DescribedFunction{start, {common.factors, common.rules, reader.take(reader.remaining())}};
}

} // namespace r2rscope::dwarf
