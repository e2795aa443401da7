#include "analysis/diff/comparable_names.h"

#include "analysis/diff/delegate_cache.h"
#include "analysis/diff/hash.h"
#include "analysis/diff/stable_names.h"
#include "base/limits.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

/// An image has two or three cells for each method.
size_t table_size_for(const Image& image) {
  constexpr size_t largest = size_t{1} << 18;
  return std::bit_ceil(std::min((image.methods().all().size() * 3) + 1, largest));
}

void add_contents(ComparableName& name, Bytes contents) {
  name.wording = hash_text(contents.chars(), name.wording) | 1;
  name.contents = static_cast<uint32_t>(hash_text(contents.chars())) | 1;
}

} // namespace

ComparableName ComparableName::of_symbol(std::string_view name, Text& scratch) {
  scratch.clear();
  print_without_ordinals(scratch, name);
  const std::string_view lambda = scratch.size() < name.size() ? lambda_in(name) : "";
  return {.wording = hash_text(scratch.view()) | 1, .lambda = lambda.empty() ? 0 : hash_text(lambda)};
}

ComparableName ComparableName::of_string(Bytes utf16) {
  ComparableName name;
  add_contents(name, utf16);
  name.contents = utf16.size() / 2 > limits::literal_length ? name.contents : 0;
  return name;
}

ComparableNames::ComparableNames(const Image& image, References& references, bool mixes_notations)
    : references_(references), traits_(image.traits()), mixes_notations_(mixes_notations),
      cell_bits_(std::countr_zero(image.architecture().traits().pointer_size)), known_(table_size_for(image)) {}

ComparableName ComparableNames::read(Rva target, std::string_view name) {
  if (name.empty()) {
    return {};
  }
  const Reference reference = references_.describe(target, name);
  ComparableName found;
  if (mixes_notations_) {
    scratch_.clear();
    print_bare_target(scratch_, name);
    found.wording = hash_text(scratch_.view()) | 1;
  } else if (reference.kind == ReferenceKind::string) {
    found = ComparableName::of_string(reference.contents);
  } else {
    found = ComparableName::of_symbol(name, scratch_);
    if (reference.kind == ReferenceKind::field_data) {
      add_contents(found, reference.contents);
    }
  }
  // The other side could not tell which of its instructions work on a delegate cache.
  found.kind =
      mixes_notations_ && reference.kind == ReferenceKind::delegate_cache ? ReferenceKind::other : reference.kind;
  // Which lambdas a process compiled depends on which ran, so its bodies do not tell lambdas apart.
  found.lambda = traits_.is_of_process ? 0 : found.lambda;
  return found;
}

} // namespace r2rscope
