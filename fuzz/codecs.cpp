// The blobs and sections of ReadyToRun. What has an encoder must come back the same, or be refused.

#include "formats/r2r/codec/debug_info.h"
#include "formats/r2r/codec/exception_info.h"
#include "formats/r2r/codec/gc_ref_map.h"
#include "formats/r2r/codec/inlining.h"
#include "formats/r2r/codec/lookup_tables.h"
#include "formats/r2r/codec/native_format.h"
#include "formats/r2r/codec/pgo.h"
#include "targets.h"

namespace r2rscope::fuzz {
namespace {

void require_round_trip(RoundTrip result) { require(result != RoundTrip::different, "encoding keeps the values"); }

void read_entry_points(Bytes bytes) {
  const NativeArray array(bytes);
  for (uint32_t index = 0; index < array.size(); ++index) {
    if (std::optional<ByteReader> element = array.find(index)) {
      std::vector<CellIndex> cells;
      decode_fixup_list(bytes.from(read_entry_point(*element).fixups), cells);
    }
  }
}

void find_debug_blobs(Bytes bytes) {
  const NativeArray array(bytes);
  for (uint32_t index = 0; index < array.size(); ++index) {
    if (const std::optional<ByteReader> element = array.find(index)) {
      find_debug_blob(*element);
    }
  }
}

void read_exception_entries(Bytes bytes) {
  for (size_t index = 0; index < exception_entry_count(bytes); ++index) {
    find_exception_clauses(bytes, read_exception_entry(bytes, index).method);
  }
}

void read_gc_ref_maps(Bytes bytes, bool callee_pops) {
  for (ByteReader reader = first_gc_ref_map(bytes); !reader.at_end();) {
    read_gc_ref_map(reader, callee_pops);
  }
}

void read_pgo_records(Bytes bytes) {
  for (const PgoRecord& record : decode_pgo_records(ByteReader(bytes))) {
    if (record.holds_handles()) {
      std::ranges::for_each(record.values, pgo_handle_cell);
    }
  }
}

} // namespace

void debug_info(Bytes input) {
  const Target target = target_of(input.read<uint8_t>(0));
  const int32_t unit = target.architecture->traits().debug_stack_offset_unit;
  const auto decode = [&](Bytes blob) {
    DebugInfo info;
    decode_debug_info(blob, target.features.debug, unit, info);
    return info;
  };
  const auto encode = [&](const DebugInfo& info) { return encode_debug_info(info, target.features.debug, unit); };
  require_round_trip(round_trip(input.slice(1, decode(input.from(1)).size), decode, encode));
}

void unwind(Bytes input) {
  const Target target = target_of(input.read<uint8_t>(0));
  Unwind record = target.architecture->unwinding().decode_unwind(input.from(1), target);
  require_round_trip(target.architecture->unwinding().round_trip_unwind(input.slice(1, record.size), target));
  target.architecture->unwinding().fit_unwind_to_code(input.from(1 + record.size), record);
}

void gc_info(Bytes input) {
  const Target target = target_of(input.read<uint8_t>(0));
  const Architecture& architecture = *target.architecture;
  GcInfo info;
  architecture.gc().decode_gc(input.from(1), target, info);
  const Bytes blob = input.slice(1, info.size);
  require(architecture.gc().gc_code_length(blob, target) == info.code_length, "both ways give one code length");
  architecture.frames().declared_frame(blob, target);
  std::vector<GcTransition> changes;
  liveness_changes(info, changes);
  require(std::ranges::all_of(changes, [&](const GcTransition& change) { return change.slot < info.slots.size(); }),
          "only slots that exist are live");
  require_round_trip(architecture.gc().round_trip_gc(blob, target));
}

void section(Bytes input) {
  const Bytes bytes = input.from(1);
  const auto both_ways = [](const auto& decode) {
    attempt([&] { decode(false); });
    decode(true);
  };
  switch (SectionId{input.read<uint8_t>(0)}) {
  case SectionId::imports: both_ways([&](bool callee_pops) { read_gc_ref_maps(bytes, callee_pops); }); break;
  case SectionId::method_entry_points: read_entry_points(bytes); break;
  case SectionId::exception_info: read_exception_entries(bytes); break;
  case SectionId::debug_info: find_debug_blobs(bytes); break;
  case SectionId::available_types: decode_available_types(bytes); break;
  case SectionId::inlining: decode_inlining(bytes); break;
  case SectionId::inlining2: decode_inlining2(bytes); break;
  case SectionId::cross_module_inlining:
    both_ways([&](bool multi_module) { decode_cross_module_inlining(bytes, multi_module); });
    break;
  case SectionId::profile_data: {
    const RvaRange range{Rva{0x1000}, static_cast<uint32_t>(bytes.size())};
    both_ways([&](bool wide) { decode_block_counters(AddressMap(0, {{"", range, bytes}}), range, wide ? 8 : 4); });
    break;
  }
  case SectionId::pgo_data: read_pgo_records(bytes); break;
  case SectionId::attribute_filter: decode_attribute_filter(bytes); break;
  case SectionId::generic_method_map: decode_generic_methods(bytes); break;
  case SectionId::enclosing_type_map: decode_enclosing_types(bytes); break;
  case SectionId::type_generic_info_map: decode_generic_types(bytes); break;
  case SectionId::external_type_maps: decode_external_type_maps(bytes); break;
  case SectionId::proxy_type_maps: decode_proxy_type_maps(bytes); break;
  case SectionId::type_map_assemblies: decode_type_map_assemblies(bytes); break;
  default: break;
  }
}

} // namespace r2rscope::fuzz
