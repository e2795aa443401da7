#include "analysis/search/method_paths.h"

#include "base/escape.h"
#include "model/generated_names.h"
#include "model/name_reader.h"

#include <algorithm>
#include <ranges>

namespace r2rscope {
namespace {

/// Words only narrow the search, so any past these can be left out.
constexpr ptrdiff_t most_indexed_words = 8;

std::string defined_path(const Assembly& assembly, Token type, Token method) {
  Name name;
  name.text << assembly.type_name(type).text << '.' << Escaped{assembly.member_name(method)};
  if (name.view().find_first_of("<[`") == std::string_view::npos) {
    return name.text.str();
  }
  // The name of an explicit implementation has its interface's generic arguments in it.
  name.member = name.text.since(0);
  const size_t path = name.add(NameRole::path, name.member);
  read_member_steps(name);
  name.nest_under(path);
  return name.plain_path();
}

} // namespace

const Assembly* naming_assembly(const CodeSource& image, const Method& method) {
  const bool is_defined = !image.traits().stores_names && table_of(method.token) == Table::method_def;
  return is_defined ? image.modules().find(method.module) : nullptr;
}

std::string plain_path_of(const CodeSource& image, const Method& method, MethodReader& reader) {
  if (const Assembly* assembly = naming_assembly(image, method)) {
    return defined_path(*assembly, assembly->owner_of(method.token), method.token);
  }
  return reader.name(method, MethodStyle::reference, NameDetail::whole).plain_path();
}

bool PathMatcher::matches(const Method& method) {
  const Assembly* assembly = naming_assembly(image_, method);
  if (assembly == nullptr) {
    // Without metadata, only its name says which method a state machine belongs to.
    const Name& name = reader_.name(method, MethodStyle::reference, NameDetail::whole);
    return pattern_.matches_path(name.plain_path()) || pattern_.matches_path(state_machine_origin(name));
  }
  candidates_.resize(std::max<size_t>(candidates_.size(), raw(method.module) + 1));
  std::vector<bool>& rows = candidates_[raw(method.module)];
  if (rows.empty()) {
    rows = matching_rows(*assembly);
  }
  return row_of(method.token) < rows.size() && rows[row_of(method.token)];
}

std::vector<bool> PathMatcher::matching_rows(const Assembly& assembly) const {
  const Metadata& metadata = assembly.metadata();
  std::vector<bool> rows(size_t{metadata.rows(Table::method_def)} + 1);
  std::vector<std::vector<bool>> has_word;
  for (const std::string& word : pattern_.words() | std::views::take(most_indexed_words)) {
    has_word.push_back(pattern_.strings_with(metadata.string_heap().chars(), word));
  }
  const auto holds = [](const std::vector<bool>& offsets, uint32_t text) {
    return text < offsets.size() && offsets[text];
  };
  constexpr uint32_t visibility_mask = 7;
  constexpr uint32_t first_nested = 2;
  std::vector<const std::vector<bool>*> missing_words;
  for (uint32_t type_row = 1; type_row <= metadata.rows(Table::type_def); ++type_row) {
    succeeds([&] {
      const Token type = make_token(Table::type_def, type_row);
      // Making the name of every type would take a tenth of the time of listing one method.
      const bool is_nested = (metadata.value(column::type_def_flags, type_row) & visibility_mask) >= first_nested;
      missing_words.clear();
      for (size_t index = 0; index < has_word.size(); ++index) {
        const bool has_it = is_nested
                                ? pattern_.contains(assembly.type_name(type).text, pattern_.words()[index])
                                : holds(has_word[index], metadata.value(column::type_def_name, type_row)) ||
                                      holds(has_word[index], metadata.value(column::type_def_namespace, type_row));
        if (!has_it) {
          missing_words.push_back(&has_word[index]);
        }
      }
      for (const uint32_t row : metadata.list(column::type_def_methods, type_row)) {
        const uint32_t name = metadata.value(column::method_name, row);
        const bool is_likely =
            std::ranges::all_of(missing_words, [&](const std::vector<bool>* offsets) { return holds(*offsets, name); });
        rows[row] =
            is_likely && pattern_.matches_path(defined_path(assembly, type, make_token(Table::method_def, row)));
      }
    });
  }
  return rows;
}

} // namespace r2rscope
