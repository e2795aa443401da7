#include "formats/r2r/codec/entry_point.h"

#include "formats/r2r/codec/native_format.h"

namespace r2rscope {

EntryPoint read_entry_point(ByteReader& reader) {
  constexpr uint32_t has_fixups = 1;
  constexpr uint32_t shares_fixups = 2;
  const uint32_t value = read_native_unsigned(reader);
  if ((value & has_fixups) == 0) {
    return {value >> 1, 0};
  }
  if ((value & shares_fixups) != 0) {
    follow_back_reference(reader);
  }
  return {value >> 2, static_cast<uint32_t>(reader.position())};
}

size_t decode_fixup_list(Bytes list, std::vector<CellIndex>& cells) {
  NibbleReader reader(list.as("fixup list"));
  // Sections, and cells within each, are a first index and then steps; a step of 0 ends the run.
  const auto for_each_in_run = [&](const auto& visit) {
    uint32_t index = reader.number();
    visit(index);
    for (uint32_t step = reader.number(); step != 0; step = reader.number()) {
      visit(index += step);
    }
  };
  cells.clear();
  for_each_in_run([&](uint32_t section) { for_each_in_run([&](uint32_t cell) { cells.push_back({section, cell}); }); });
  return reader.bytes_used();
}

} // namespace r2rscope
