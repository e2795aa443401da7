#include "sources/r2r/copied_fields.h"

#include "formats/pe/pe_file.h"
#include "sources/r2r/field_data.h"

#include <algorithm>

namespace r2rscope {

CopiedFields::CopiedFields(const Modules& modules) {
  for (const ModuleIndex module : modules.compiled()) {
    succeeds([&] { add_fields_of(modules, module); });
  }
  std::ranges::sort(contents_);
}

void CopiedFields::add_fields_of(const Modules& modules, ModuleIndex module) {
  // Other data could start with a shorter one by chance.
  constexpr size_t shortest_distinct = 8;
  const Assembly* assembly = modules.is_embedded(module) ? nullptr : modules.find(module);
  if (assembly == nullptr) {
    return;
  }
  const Bytes file = modules.file(module).bytes();
  const PeFile pe(file);
  std::vector<FieldData> fields;
  add_field_data(*assembly, module, fields);
  // Fields could all claim the same bytes.
  size_t total = 0;
  for (const FieldData& field : fields) {
    const Bytes bytes = pe.addresses().find(field.range.rva).clip(0, field.range.size);
    total += bytes.size();
    if (bytes.size() >= shortest_distinct && total <= file.size()) {
      contents_.push_back(bytes.chars());
    }
  }
}

size_t CopiedFields::size_at(Bytes rest) const {
  // The last field that sorts no later is a prefix, or else no prefix is longer than what the two have in common.
  for (std::string_view wanted = rest.chars();;) {
    const auto after = std::ranges::upper_bound(contents_, wanted);
    if (after == contents_.begin()) {
      return 0;
    }
    const std::string_view field = *(after - 1);
    if (wanted.starts_with(field)) {
      return field.size();
    }
    wanted = {wanted.begin(), std::ranges::mismatch(wanted, field).in1};
  }
}

} // namespace r2rscope
