#pragma once

// Profile data that an image carries for the JIT (the runtime's pgo_formatprocessing.h and crossgen2's
// InstrumentationDataTableNode.cs), and the block counters of crossgen's instrumented images (corbbtprof.h).

#include "base/address_map.h"
#include "base/names.h"
#include "base/readers.h"
#include "formats/metadata/token.h"
#include "formats/r2r/codec/entry_point.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

struct PgoRecord {
  int32_t il = 0;
  uint32_t kind = 0;
  int32_t count = 0;
  /// The target block of an edge, or the likelihood of a class, in percent.
  int32_t other = 0;
  std::vector<int64_t> values;

  bool has_values() const;
  /// They are numbers of eight bytes.
  bool has_wide_values() const;
  /// The values are types or methods: see `pgo_handle_cell`.
  bool holds_handles() const;
  bool holds_types() const;
  /// The values are samples of the types, methods or numbers that were met.
  bool is_histogram() const;
  bool counts_block() const;
  bool counts_edge() const;
};

NameTable pgo_kind_names();
/// None if the handle is null, or stands for something that the image cannot name.
std::optional<CellIndex> pgo_handle_cell(int64_t handle);

/// `entry` stands just after the method signature of an entry of the PGO section.
std::vector<PgoRecord> decode_pgo_records(ByteReader entry);
/// The records alone, as the runtime's events have them.
std::vector<PgoRecord> decode_pgo_stream(ByteReader entry);

struct BlockCounters {
  struct Block {
    uint32_t il = 0;
    uint32_t count = 0;
  };

  Token method{};
  uint32_t il_size = 0;
  std::vector<Block> blocks;
};

std::vector<BlockCounters> decode_block_counters(const AddressMap& addresses, RvaRange section, unsigned pointer_size);

} // namespace r2rscope
