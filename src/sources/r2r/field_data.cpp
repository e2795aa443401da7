#include "sources/r2r/field_data.h"

#include "formats/metadata/signature.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

/// Compilers give such a field a primitive type, or a struct whose only content is its size.
uint32_t size_of_field(const Assembly& assembly, Token field) {
  constexpr uint32_t largest_primitive = 8;
  // By element type, from void to double.
  constexpr auto primitive_sizes = std::to_array<uint8_t>({0, 0, 1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8});
  ByteReader signature(assembly.member_signature(field).as("field signature"), 1);
  TypeStore types;
  const Types read = types.read(signature, {}, {});
  const TypeNode& type = types[read].front();
  if (type.element != Element::value_type || table_of(type.token()) != Table::type_def) {
    const auto element = static_cast<size_t>(type.element);
    return element < primitive_sizes.size() ? primitive_sizes[element] : largest_primitive;
  }
  const RowRange layout = assembly.metadata().find_rows(column::class_layout_type, type.token());
  return layout.size() > 0 ? assembly.metadata().value(column::class_layout_size, layout.first) : 1;
}

} // namespace

void add_field_data(const Assembly& assembly, ModuleIndex module, std::vector<FieldData>& fields) {
  for (uint32_t row = 1; row <= assembly.metadata().rows(Table::field_rva); ++row) {
    const Token field = assembly.metadata().token(column::field_rva_field, row);
    const Rva rva{assembly.metadata().value(column::field_rva_address, row)};
    fields.push_back({{rva, size_of_field(assembly, field)}, module, field});
  }
}

std::vector<FieldData> read_field_data(const Modules& modules) {
  std::vector<FieldData> fields;
  for (const ModuleIndex module : modules.compiled()) {
    if (const Assembly* assembly = modules.is_embedded(module) ? modules.find(module) : nullptr) {
      add_field_data(*assembly, module, fields);
    }
  }
  std::ranges::stable_sort(fields, {}, [](const FieldData& field) { return field.range.rva; });
  return fields;
}

const FieldData* find_field_data(const std::vector<FieldData>& fields, Rva rva) {
  const auto after = std::ranges::upper_bound(fields, rva, {}, [](const FieldData& field) { return field.range.rva; });
  return after != fields.begin() && (after - 1)->range.contains(rva) ? &*(after - 1) : nullptr;
}

} // namespace r2rscope
