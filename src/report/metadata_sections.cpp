// The sections that name assemblies and index their metadata.

#include "formats/r2r/codec/lookup_tables.h"
#include "report/keys.h"
#include "report/section_writers.h"

namespace r2rscope {
namespace {

constexpr Key module_key{"module", "Module"};

/// A line for each item.
template <class Items, class Write>
void write_lines(const SectionContext& context, const Items& items, const Write& write) {
  const Sink::Scope list = context.sink.list(key::entries);
  for (const auto& item : items) {
    const Sink::Scope line = context.line();
    write(item);
  }
}

void write_type(const SectionContext& context, Token type) {
  context.sink.text(key::token, type);
  context.type_name(key::name, type);
}

void write_type_maps(const SectionContext& context, const std::vector<TypeMap>& maps) {
  static constexpr Key group_key{"group", "Group"};
  static constexpr Key precomputed_key{"precomputed", "Precomputed"};
  static constexpr Key key_key{"key", "Key"};
  static constexpr Key target_key{"target", "Target"};
  const Sink::Scope list = context.sink.list(key::entries);
  for (const TypeMap& map : maps) {
    const Sink::Scope record = context.sink.item(Layout::paragraph);
    context.cell_name(group_key, map.group);
    context.sink.flag(precomputed_key, map.precomputed);
    write_lines(context, map.entries, [&](const TypeMap::Entry& entry) {
      if (entry.name) {
        context.sink.string(key_key, *entry.name);
      } else if (entry.source) {
        context.cell_name(key_key, *entry.source);
      }
      context.cell_name(target_key, entry.target);
    });
  }
}

} // namespace

void write_string(const SectionContext& context) {
  static constexpr Key text_key{"text", "Text"};
  context.sink.string(text_key, context.bytes.c_string());
}

void write_manifest(const SectionContext& context) {
  static constexpr Key mvid_key{"mvid", "MVID"};
  const Modules& modules = context.image.modules();
  write_lines(context, context.image.required_builds(), [&](ModuleIndex module) {
    context.sink.number(module_key, raw(module));
    context.sink.string(key::name, modules.name(module));
    if (const std::optional<Guid> mvid = modules.required_mvid(module)) {
      context.sink.text(mvid_key, *mvid);
    }
  });
}

void write_components(const SectionContext& context) {
  static constexpr Key embedded_key{"embedded_il", "EmbeddedIL"};
  const Modules& modules = context.image.modules();
  write_lines(context, context.image.components(), [&](const Component& component) {
    context.sink.number(module_key, raw(component.module));
    context.sink.string(key::name, modules.name(component.module));
    context.sink.flag(embedded_key, modules.is_embedded(component.module));
    context.sink.flags(key::flags, {header_flag_names(), component.table.flags});
  });
}

void write_available_types(const SectionContext& context) {
  write_lines(context, decode_available_types(context.bytes), [&](Token type) { write_type(context, type); });
}

void write_attribute_filter(const SectionContext& context) {
  static constexpr Key bucket_key{"bucket", "Bucket"};
  static constexpr Key fingerprint_key{"fingerprint", "Fingerprint", Style::hex4};
  write_lines(context, decode_attribute_filter(context.bytes), [&](const AttributeFingerprint& entry) {
    context.sink.number(bucket_key, entry.bucket);
    context.sink.number(fingerprint_key, entry.fingerprint);
  });
}

void write_generic_methods(const SectionContext& context) {
  write_lines(context, decode_generic_methods(context.bytes), [&](Token method) {
    context.sink.text(key::token, method);
    context.method_name(key::name, context.module, method);
  });
}

void write_enclosing_types(const SectionContext& context) {
  static constexpr Key enclosing_key{"enclosing", "Enclosing"};
  write_lines(context, decode_enclosing_types(context.bytes), [&](const NestedType& nested) {
    write_type(context, nested.type);
    context.type_name(enclosing_key, nested.enclosing);
  });
}

void write_generic_types(const SectionContext& context) {
  static constexpr Key count_key{"parameter_count", "Parameters"};
  static constexpr Key constraints_key{"has_constraints", "HasConstraints"};
  static constexpr Key variance_key{"has_variance", "HasVariance"};
  write_lines(context, decode_generic_types(context.bytes), [&](const GenericType& generic) {
    write_type(context, generic.type);
    context.sink.described(count_key, generic.parameter_count,
                           concat(unsigned{generic.parameter_count}, generic.parameter_count == 3 ? " or more" : ""));
    context.sink.flag(constraints_key, generic.has_constraints);
    context.sink.flag(variance_key, generic.has_variance);
  });
}

void write_external_type_maps(const SectionContext& context) {
  write_type_maps(context, decode_external_type_maps(context.bytes));
}

void write_proxy_type_maps(const SectionContext& context) {
  write_type_maps(context, decode_proxy_type_maps(context.bytes));
}

void write_type_map_assemblies(const SectionContext& context) {
  write_type_maps(context, decode_type_map_assemblies(context.bytes));
}

} // namespace r2rscope
