#pragma once

// A method's entry in an entry-point table, and the import cells that must be filled before it runs
// (ReadyToRunInfo::GetEntryPoint and Module::FixupDelayListAux in the runtime).

#include "base/readers.h"

#include <cstdint>
#include <vector>

namespace r2rscope {

struct CellIndex {
  uint32_t section = 0;
  uint32_t cell = 0;

  bool operator==(const CellIndex&) const = default;
};

struct EntryPoint {
  /// Index of the method's first runtime function.
  uint32_t function = 0;
  /// Where its fixup list starts in the section. Position 0 is the table's header, so it means none.
  uint32_t fixups = 0;
};

EntryPoint read_entry_point(ByteReader& reader);
/// Returns the bytes in the list.
size_t decode_fixup_list(Bytes list, std::vector<CellIndex>& cells);

} // namespace r2rscope
