#include "analysis/diff/premises.h"

#include "analysis/diff/hash.h"
#include "base/escape.h"

#include <algorithm>
#include <iterator>

namespace r2rscope {
namespace {

std::string wording_of(const Premise& premise) {
  Text text;
  premise.name->print_without_ordinals(text);
  if (!premise.il.empty()) {
    text << ", contents " << HexDigits{hash_text(premise.il.chars()), 16};
  }
  return text.str();
}

} // namespace

void PremiseReader::add_native_import(const Method& method, Premises& premises) const {
  constexpr uint32_t is_native_import = 0x2000;
  const bool has_row = !image_.traits().stores_names && table_of(method.token) == Table::method_def;
  const Assembly* assembly = has_row ? image_.modules().find(method.module) : nullptr;
  if (assembly == nullptr ||
      (assembly->metadata().value(column::method_flags, row_of(method.token)) & is_native_import) == 0) {
    return;
  }
  const Metadata& metadata = assembly->metadata();
  if (const RowRange rows = metadata.find_rows(column::import_member, method.token); rows.size() > 0) {
    const Token library = metadata.token(column::import_library, rows.first);
    premises.insert(concat("imports ", Escaped{metadata.string(column::import_name, rows.first)}, " from ",
                           Escaped{metadata.string(column::module_ref_name, row_of(library))}, ", flags ",
                           Hex{metadata.value(column::import_flags, rows.first)}));
  }
}

Premises PremiseReader::of(const Method& method, Diagnostics& diagnostics) {
  Premises premises;
  diagnostics.attempt([&] {
    add_native_import(method, premises);
    references_->visit_premises(method, diagnostics, [&](const Premise& each) { premises.insert(wording_of(each)); });
  });
  return premises;
}

Premises PremiseReader::of_image(const std::set<std::string_view>& compared, Diagnostics& diagnostics) {
  Premises premises{concat("target ", image_.target().os->name, ' ', image_.architecture().traits().name),
                    concat("ReadyToRun major version ", image_.version().major)};
  references_->visit_common_premises(diagnostics, [&](const Premise& each) { premises.insert(wording_of(each)); });
  const Modules& modules = image_.modules();
  for (const ModuleIndex module : image_.required_builds()) {
    if (const std::optional<Guid> mvid = modules.required_mvid(module);
        mvid && !compared.contains(modules.name(module))) {
      premises.insert(concat("check build of ", Escaped{modules.name(module)}, ": MVID ", *mvid));
    }
  }
  return premises;
}

Premises premises_not_in(const Premises& these, const Premises& others) {
  Premises only;
  std::ranges::set_difference(these, others, std::inserter(only, only.end()));
  return only;
}

} // namespace r2rscope
