#pragma once

// The ReadyToRun header and the fixed records of its sections, as in the runtime's readytorun.h and pedecoder.h.

#include "base/address_map.h"
#include "base/names.h"
#include "formats/r2r/version.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace r2rscope {

constexpr std::string_view r2r_signature{"RTR\0", 4};
constexpr std::string_view ngen_signature{"NGE\0", 4};
/// A composite has no CLI header of its own, and exports its header under this name.
constexpr std::string_view composite_header_export = "RTR_HEADER";

constexpr std::string_view core_library_name = "System.Private.CoreLib";

namespace header_flag {
constexpr uint32_t embedded_il = 0x10;
constexpr uint32_t component = 0x20;
constexpr uint32_t multi_module_bubble = 0x40;
constexpr uint32_t unrelated_code = 0x80;
constexpr uint32_t native_format_owner = 0x100;
constexpr uint32_t stripped_il = 0x200;
} // namespace header_flag

NameTable header_flag_names();

enum class SectionId : uint32_t {
  compiler = 100,
  imports = 101,
  runtime_functions = 102,
  method_entry_points = 103,
  exception_info = 104,
  debug_info = 105,
  thunks = 106,
  available_types = 108,
  instance_entry_points = 109,
  inlining = 110,
  profile_data = 111,
  manifest_metadata = 112,
  attribute_filter = 113,
  inlining2 = 114,
  components = 115,
  owner_composite = 116,
  pgo_data = 117,
  manifest_mvids = 118,
  cross_module_inlining = 119,
  hot_cold_map = 120,
  generic_method_map = 121,
  enclosing_type_map = 122,
  type_generic_info_map = 123,
  external_type_maps = 124,
  proxy_type_maps = 125,
  type_map_assemblies = 126,
};

/// The runtime's name for a section, as a literal; `Unknown` if we know none.
const char* section_name(SectionId id);

struct SectionEntry {
  SectionId id{};
  RvaRange range;
};

struct ImportSectionEntry {
  RvaRange cells;
  uint16_t flags = 0;
  uint8_t type = 0;
  /// 0 means the size of a pointer.
  uint8_t cell_size = 0;
  /// An array with the address of each cell's signature.
  Rva signatures{};
  Rva gc_ref_maps{};
};

NameTable import_flag_names();
NameTable import_type_names();

struct ComponentEntry {
  RvaRange cli_header;
  RvaRange core_header;
};

/// Indices of two runtime functions.
struct HotColdEntry {
  uint32_t cold = 0;
  uint32_t hot = 0;
};

/// The COFF machine field is the architecture's number xor one of these, so that Windows will not load the file.
struct OperatingSystem {
  std::string_view name;
  uint16_t machine_mask = 0;

  bool is_windows() const { return machine_mask == 0; }
};

std::span<const OperatingSystem> operating_systems();

} // namespace r2rscope
