#include "model/uncompiled_methods.h"

#include "formats/r2r/compiler_rules.h"

namespace r2rscope {
namespace {

bool returns_task(const Assembly& assembly, Token method, TypeStore& types) {
  types.clear();
  const MethodSignature signature = read_method_signature(assembly.member_signature(method), {}, types);
  const TypeNode* result = &types[signature.result].front();
  while (result->element == Element::required_modifier || result->element == Element::optional_modifier ||
         result->element == Element::generic_instance) {
    result = &TypeList::children_of(*result).front();
  }
  if (result->element != Element::class_type && result->element != Element::value_type) {
    return false;
  }
  const std::string& name = assembly.type_name(result->token()).text;
  return name == "System.Threading.Tasks.Task" || name == "System.Threading.Tasks.ValueTask";
}

} // namespace

std::vector<Method> defined_methods(const CodeSource& image) {
  const bool has_variants = compiler_rules_of(image.version()).has_async_variants;
  std::vector<Method> methods;
  TypeStore types;
  for (const ModuleIndex module : image.modules().compiled()) {
    const Assembly* assembly = image.is_chosen(module) ? image.modules().find(module) : nullptr;
    for (uint32_t row = 1; assembly != nullptr && row <= assembly->metadata().rows(Table::method_def); ++row) {
      const Token token = make_token(Table::method_def, row);
      methods.push_back({.module = module, .token = token});
      succeeds([&] {
        if (has_variants && returns_task(*assembly, token, types)) {
          methods.push_back({.module = module, .token = token, .is_async_variant = true});
        }
      });
    }
  }
  return methods;
}

bool needs_code(const CodeSource& image, const Method& method) {
  constexpr uint32_t abstract_flag = 0x0400;
  constexpr uint32_t not_il_or_internal_call = 0x1003;
  const Metadata& metadata = image.modules().find(method.module)->metadata();
  return (metadata.value(column::method_flags, row_of(method.token)) & abstract_flag) == 0 &&
         (metadata.value(column::method_impl_flags, row_of(method.token)) & not_il_or_internal_call) == 0;
}

CompiledMethods::CompiledMethods(const CodeSource& image) {
  for (const ModuleIndex module : image.modules().compiled()) {
    if (const Assembly* assembly = image.is_chosen(module) ? image.modules().find(module) : nullptr) {
      rows_[module].fill(std::vector<bool>(size_t{assembly->metadata().rows(Table::method_def)} + 1));
    }
  }
  for (const Method& method : image.methods().all()) {
    std::vector<bool>& rows = rows_[method.module].at(method.is_async_variant ? 1 : 0);
    if (table_of(method.token) == Table::method_def && row_of(method.token) < rows.size() &&
        !method.is_resumption_stub) {
      rows[row_of(method.token)] = true;
    }
  }
}

bool CompiledMethods::contains(const Method& method) const {
  return rows_.at(method.module).at(method.is_async_variant ? 1 : 0).at(row_of(method.token));
}

} // namespace r2rscope
