#include "sources/r2r/conditions.h"

namespace r2rscope {
namespace {

/// The Verify_ kinds are no conditions: they end the process.
std::string_view condition_kind(const Fixup& fixup) {
  if (fixup.kind == nullptr || !fixup.kind->name.starts_with("Check_")) {
    return {};
  }
  switch (fixup.kind->payload) {
  case FixupPayload::instruction_sets: return instruction_sets_kind;
  case FixupPayload::type_layout: return "type-layout";
  case FixupPayload::offset_and_field: return "field-offset";
  case FixupPayload::virtual_override: return "virtual-override";
  case FixupPayload::il_body: return "il-body";
  default: return fixup.kind->name;
  }
}

} // namespace

Conditions::Conditions(const R2rImage& image) : image_(image), kinds_(image.imports().sections().size()) {}

std::string_view Conditions::kind_of(CellIndex cell) {
  const uint32_t count = image_.imports().require(cell).cell_count;
  kinds_[cell.section].resize(count);
  std::optional<std::string_view>& kind = kinds_[cell.section][cell.cell];
  if (!kind) {
    kind = condition_kind(image_.imports().fixup(cell));
  }
  return *kind;
}

std::span<const Condition> Conditions::of(const Method& method) {
  cells_.clear();
  conditions_.clear();
  if (method.fixups != Rva{}) {
    decode_fixup_list(image_.addresses().at(method.fixups, "fixup list"), cells_);
  }
  for (const CellIndex cell : cells_) {
    if (const std::string_view kind = kind_of(cell); !kind.empty()) {
      conditions_.push_back({kind, cell});
    }
  }
  return conditions_;
}

std::vector<Condition> Conditions::of_image(Diagnostics& diagnostics) {
  constexpr uint16_t eager = 1;
  std::vector<Condition> conditions;
  const std::vector<ImportSection>& sections = image_.imports().sections();
  for (uint32_t section = 0; section < sections.size(); ++section) {
    const uint32_t count = (sections[section].stored.flags & eager) != 0 ? sections[section].cell_count : 0;
    for (uint32_t cell = 0; cell < count && !diagnostics.is_full(); ++cell) {
      diagnostics.attempt([&] {
        if (const std::string_view kind = kind_of({section, cell}); !kind.empty()) {
          conditions.push_back({kind, {section, cell}});
        }
      });
    }
  }
  return conditions;
}

} // namespace r2rscope
