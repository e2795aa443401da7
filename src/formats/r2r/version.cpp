#include "formats/r2r/version.h"

#include "base/names.h"

#include <array>

namespace r2rscope {
namespace {

struct Change {
  Version since;
  void (*apply)(Features&) = nullptr;
};

constexpr auto changes = std::to_array<Change>({
    {{2, 0}, [](Features& then) { then.gc = gc_format(2); }},
    {{6, 3}, [](Features& then) { then.manifest_is_module = true; }},
    {{9, 2}, [](Features& then) { then.native_memset_helper = true; }},
    {{9, 3}, [](Features& then) { then.gc = gc_format(3); }},
    {{10, 1}, [](Features& then) { then.unbox_type_test_helper = true; }},
    {{11, 0}, [](Features& then) { then.gc = gc_format(4); }},
    {{11, 0}, [](Features& then) { then.debug.x64_registers = RegisterNumbering::jit_with_apx; }},
    {{13, 0}, [](Features& then) { then.generics_context_in_frame = true; }},
    {{14, 0}, [](Features& then) { then.windows_x86_funclets = true; }},
    {{16, 0}, [](Features& then) { then.debug.packed_flag_bits = 2; }},
    {{11, 0}, [](Features& then) { then.jit_reports_call_sites = false; }},
    {{16, 0}, [](Features& then) { then.debug.patchpoint_count_offset = 16; }},
    {{17, 0}, [](Features& then) { then.debug.packed_flag_bits = 3; }},
    {{17, 0}, [](Features& then) { then.debug.fat_header = true; }},
    {{20, 0}, [](Features& then) { then.debug.variable_bias = 5; }},
    {{21, 0}, [](Features& then) { then.gc = gc_format(5); }},
    {{22, 0}, [](Features& then) { then.debug.variable_bias = 6; }},
    {{22, 0}, [](Features& then) { then.debug.call_results = true; }},
    {{25, 0}, [](Features& then) { then.debug.x64_registers = RegisterNumbering::stable; }},
    {{26, 0}, [](Features& then) { then.debug.arm64_registers = RegisterNumbering::stable; }},
    {{27, 0}, [](Features& then) { then.declaring_type_by_method = true; }},
});

constexpr auto releases = std::to_array<NamedValue>({
    {1, ".NET Core 1.0"},
    {2, ".NET Core 1.1 to 2.2"},
    {3, ".NET Core 3"},
    {4, ".NET 5"},
    {5, ".NET 6"},
    {8, ".NET 7"},
    {9, ".NET 8"},
    {10, ".NET 9"},
    {16, ".NET 10"},
    {26, ".NET 11"},
});

} // namespace

GcFormat gc_format(uint8_t version) {
  return {.version = version,
          .has_return_kind = version == 2 || version == 3,
          .has_reverse_pinvoke = version >= 2,
          .exact_safepoints = version >= 4,
          .scaled_offsets = version >= 4,
          .x86_no_gc_regions = version >= 4,
          .x86_async_flag = version >= 5};
}

Features features_of(Version version) {
  Features features;
  for (const Change& change : changes) {
    if (version >= change.since) {
      change.apply(features);
    }
  }
  return features;
}

Version newest_known_version() { return {27, 0}; }

bool is_known(Version version) { return version.major <= newest_known_version().major; }

std::string_view release_of(Version version) { return find_name(releases, version.major); }

} // namespace r2rscope
