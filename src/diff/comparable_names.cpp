#include "diff/comparable_names.h"

#include "diff/hash.h"
#include "diff/stable_names.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

size_t table_size_for(const Image& image) {
  constexpr size_t largest = size_t{1} << 18;
  size_t cells = 1;
  for (const ImportSection& section : image.imports().sections()) {
    cells += section.cell_count;
  }
  return std::bit_ceil(std::min(cells, largest));
}

ComparableName::Role role_of(std::string_view name) {
  using enum ComparableName::Role;
  if (name.ends_with("helper GetString") || name == "CORINFO_HELP_STRCNS") {
    return string_by_token;
  }
  if (name == "CORINFO_HELP_FAIL_FAST") {
    return cookie_check;
  }
  return is_delegate_cache(name) ? delegate_cache : none;
}

} // namespace

ComparableNames::ComparableNames(const Image& image, bool mixes_notations)
    : is_capture_(image.capture() != nullptr), mixes_notations_(mixes_notations),
      cell_bits_(std::countr_zero(image.architecture().traits().pointer_size)), known_(table_size_for(image)) {}

ComparableName ComparableNames::read(Rva target, std::string_view name) {
  if (name.empty()) {
    return {};
  }
  if (name.starts_with('"')) {
    return {hash_text(name) | 1, 0, target};
  }
  scratch_.clear();
  mixes_notations_ ? print_bare_target(scratch_, name) : print_without_ordinals(scratch_, name);
  // Which lambdas a capture holds depends on which ran, so its bodies do not tell lambdas apart.
  const bool may_hold_lambda = scratch_.size() < name.size() && !is_capture_ && !mixes_notations_;
  const std::string_view lambda = may_hold_lambda ? lambda_in(name) : "";
  return {hash_text(scratch_.view()) | 1, lambda.empty() ? 0 : hash_text(lambda), target, role_of(name)};
}

} // namespace r2rscope
