#pragma once

// A function for each kind of section, which describes its contents to the record that is open.

#include "base/diagnostics.h"
#include "output/sink.h"
#include "sources/r2r/image.h"

namespace r2rscope {

struct SectionContext {
  Sink& sink;
  const R2rImage& image;
  Diagnostics& diagnostics;
  RvaRange range;
  Bytes bytes;
  /// The assembly that the section is about.
  ModuleIndex module{};

  /// Starts the next member of a list, as a line.
  Sink::Scope line() const {
    sink.flush_if_large();
    return sink.item(Layout::line);
  }

  /// A string that `print` makes. If that fails, it is `?` and there is a diagnostic.
  template <class Print> void name(const Key& key, const Print& print) const {
    if (!diagnostics.attempt([&] { sink.printed(key, print); })) {
      sink.string(key, "?");
    }
  }

  void type_name(const Key& key, Token type) const;
  void method_name(const Key& key, ModuleIndex owner, Token method) const;
  void cell_name(const Key& key, CellIndex cell) const;
};

// code_sections.cpp
void write_imports(const SectionContext& context);
void write_runtime_functions(const SectionContext& context);
void write_method_entry_points(const SectionContext& context);
void write_instance_entry_points(const SectionContext& context);
void write_exception_info(const SectionContext& context);
void write_debug_info(const SectionContext& context);
void write_thunks(const SectionContext& context);
void write_hot_cold_map(const SectionContext& context);

// profile_sections.cpp
void write_inlining(const SectionContext& context);
void write_inlining2(const SectionContext& context);
void write_cross_module_inlining(const SectionContext& context);
void write_pgo_data(const SectionContext& context);
void write_block_counters(const SectionContext& context);

// metadata_sections.cpp
void write_string(const SectionContext& context);
void write_manifest(const SectionContext& context);
void write_components(const SectionContext& context);
void write_available_types(const SectionContext& context);
void write_attribute_filter(const SectionContext& context);
void write_generic_methods(const SectionContext& context);
void write_enclosing_types(const SectionContext& context);
void write_generic_types(const SectionContext& context);
void write_external_type_maps(const SectionContext& context);
void write_proxy_type_maps(const SectionContext& context);
void write_type_map_assemblies(const SectionContext& context);

} // namespace r2rscope
