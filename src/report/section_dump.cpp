#include "report/section_dump.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "model/name_printer.h"
#include "report/keys.h"
#include "report/section_writers.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace r2rscope {
namespace {

struct SectionWriter {
  SectionId id;
  std::string_view alias;
  void (*write)(const SectionContext&);
};

constexpr auto writers = std::to_array<SectionWriter>({
    {SectionId::compiler, "compiler", write_string},
    {SectionId::imports, "imports", write_imports},
    {SectionId::runtime_functions, "functions", write_runtime_functions},
    {SectionId::method_entry_points, "entry-points", write_method_entry_points},
    {SectionId::instance_entry_points, "entry-points", write_instance_entry_points},
    {SectionId::exception_info, "eh", write_exception_info},
    {SectionId::debug_info, "debug", write_debug_info},
    {SectionId::thunks, "thunks", write_thunks},
    {SectionId::available_types, "types", write_available_types},
    {SectionId::inlining, "inlining", write_inlining},
    {SectionId::inlining2, "inlining", write_inlining2},
    {SectionId::cross_module_inlining, "inlining", write_cross_module_inlining},
    {SectionId::profile_data, "pgo", write_block_counters},
    {SectionId::pgo_data, "pgo", write_pgo_data},
    {SectionId::manifest_metadata, "manifest", write_manifest},
    {SectionId::manifest_mvids, "manifest", write_manifest},
    {SectionId::attribute_filter, "attributes", write_attribute_filter},
    {SectionId::components, "components", write_components},
    {SectionId::owner_composite, "components", write_string},
    {SectionId::hot_cold_map, "hot-cold", write_hot_cold_map},
    {SectionId::generic_method_map, "generics", write_generic_methods},
    {SectionId::type_generic_info_map, "generics", write_generic_types},
    {SectionId::enclosing_type_map, "nesting", write_enclosing_types},
    {SectionId::external_type_maps, "type-maps", write_external_type_maps},
    {SectionId::proxy_type_maps, "type-maps", write_proxy_type_maps},
    {SectionId::type_map_assemblies, "type-maps", write_type_map_assemblies},
});

const SectionWriter* find_writer(SectionId id) {
  const auto* found = std::ranges::find(writers, id, &SectionWriter::id);
  return found == writers.end() ? nullptr : found;
}

bool is_meant(SectionId id, std::string_view typed) {
  const std::string wanted = lower_case(typed);
  const SectionWriter* writer = find_writer(id);
  return wanted == "all" || wanted == concat(static_cast<uint32_t>(id)) || wanted == lower_case(section_name(id)) ||
         (writer != nullptr && wanted == writer->alias);
}

void dump_section(Sink& sink, const MethodSelection::OfImage& part, const SectionEntry& section, ModuleIndex module,
                  bool raw, Diagnostics& diagnostics) {
  static constexpr Key name_key{"name", "Section"};
  static constexpr Key id_key{"id", "Id"};
  const R2rImage& image = require_image(*part.image);
  const Sink::Scope record = sink.item(Layout::paragraph);
  sink.string(name_key, section_name(section.id));
  sink.number(id_key, static_cast<uint32_t>(section.id));
  sink.address(key::rva, section.range.rva);
  sink.number(key::size, section.range.size);
  if (!part.member.empty()) {
    sink.string(key::member, part.member);
  }
  if (module != ModuleIndex{0}) {
    sink.string(key::assembly, image.modules().name(module));
  }
  diagnostics.attempt([&] {
    const Bytes bytes = image.addresses().at(section.range, section_name(section.id));
    const SectionWriter* writer = find_writer(section.id);
    if (raw || writer == nullptr) {
      sink.bytes(key::raw, bytes);
    }
    if (writer != nullptr && !bytes.empty()) {
      writer->write({sink, image, diagnostics, section.range, bytes, module});
    }
  });
}

void dump_table(Sink& sink, const MethodSelection::OfImage& part, const Component& owner,
                std::span<const std::string> wanted, bool raw, Diagnostics& diagnostics) {
  // The runtime uses only the first section of each kind.
  std::set<SectionId> seen;
  for (const SectionEntry& section : owner.table.sections) {
    if (std::ranges::any_of(wanted, [&](const std::string& typed) { return is_meant(section.id, typed); }) &&
        seen.insert(section.id).second) {
      dump_section(sink, part, section, owner.module, raw, diagnostics);
    }
  }
}

} // namespace

void SectionContext::type_name(const Key& key, Token type) const {
  name(key, [&](Text& out) { NamePrinter(image.modules()).type(out, module, type); });
}

void SectionContext::method_name(const Key& key, ModuleIndex owner, Token method) const {
  MemberReference reference;
  reference.module = owner;
  reference.token = method;
  name(key, [&](Text& out) { NamePrinter(image.modules()).method(out, reference, {}, MethodStyle::reference); });
}

void SectionContext::cell_name(const Key& key, CellIndex cell) const {
  name(key, [&](Text& out) { out << image.imports().name(cell, diagnostics); });
}

std::string section_aliases() {
  Text text;
  std::string_view previous;
  for (const SectionWriter& writer : writers) {
    if (writer.alias != std::exchange(previous, writer.alias)) {
      text << writer.alias << ", ";
    }
  }
  return (text << "all").str();
}

void dump_sections(Sink& sink, const MethodSelection& selection, std::span<const std::string> wanted, bool raw,
                   Diagnostics& diagnostics) {
  static constexpr Key sections_key{"sections", ""};
  for (const std::string& typed : wanted) {
    const auto has_it = [&](const auto& all) {
      return std::ranges::any_of(all, [&](const auto& each) { return is_meant(each.id, typed); });
    };
    if (!has_it(writers) && !has_it(require_image(*selection.images.front().image).header().table.sections)) {
      fail(Problem::usage, "there is no section '", Escaped{typed},
           "'; give a number or name that `info` shows, or one of: ", section_aliases());
    }
  }
  const Sink::Scope list = sink.list(sections_key);
  for (const MethodSelection::OfImage& part : selection.images) {
    const R2rImage* precompiled = as_image(*part.image);
    if (precompiled == nullptr) {
      continue;
    }
    const R2rImage& image = *precompiled;
    Diagnostics of_image;
    dump_table(sink, part, {ModuleIndex{0}, image.header().table}, wanted, raw, of_image);
    for (const Component& component : image.components()) {
      if (image.header().is_composite() && image.is_chosen(component.module)) {
        dump_table(sink, part, component, wanted, raw, of_image);
      }
    }
    diagnostics.absorb(of_image, part.member);
  }
}

void dump_bytes(Sink& sink, const MethodSelection& selection, std::span<const RvaRange> ranges,
                Diagnostics& diagnostics) {
  static constexpr Key byte_ranges_key{"ranges", ""};
  const Sink::Scope list = sink.list(byte_ranges_key);
  for (const MethodSelection::OfImage& part : selection.images) {
    for (const RvaRange range : ranges) {
      const Bytes rest = part.image->addresses().find(range.rva);
      if (rest.size() < range.size) {
        diagnostics.add(Problem::usage, concat(part.member, part.member.empty() ? "" : " ", "has ", rest.size(),
                                               " bytes at ", range.rva, ", not ", range.size));
      }
      const Sink::Scope record = sink.item(Layout::paragraph);
      sink.address(key::rva, range.rva);
      if (!part.member.empty()) {
        sink.string(key::member, part.member);
      }
      sink.bytes(key::raw, rest.clip(0, range.size));
    }
  }
}

} // namespace r2rscope
