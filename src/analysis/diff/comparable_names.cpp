#include "analysis/diff/comparable_names.h"

#include "analysis/diff/hash.h"
#include "analysis/diff/stable_names.h"
#include "base/limits.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

size_t table_size_for(const References& references) {
  constexpr size_t largest = size_t{1} << 18;
  return std::bit_ceil(std::min(references.cell_count() + 1, largest));
}

void add_contents(ComparableName& name, Bytes contents) {
  name.wording = hash_text(contents.chars(), name.wording) | 1;
  name.contents = static_cast<uint32_t>(hash_text(contents.chars())) | 1;
}

} // namespace

ComparableName ComparableName::of_string(Bytes utf16) {
  ComparableName name;
  add_contents(name, utf16);
  name.contents = utf16.size() / 2 > limits::literal_length ? name.contents : 0;
  return name;
}

ComparableNames::ComparableNames(const CodeSource& image, const References& references, bool mixes_notations)
    : traits_(image.traits()), mixes_notations_(mixes_notations),
      cell_bits_(std::countr_zero(image.architecture().traits().pointer_size)), known_(table_size_for(references)) {}

ComparableName ComparableNames::read(const Reference& reference) {
  if (reference.name == nullptr) {
    return {};
  }
  ComparableName found;
  if (mixes_notations_ && reference.kind == ReferenceKind::method) {
    found.wording = hash_text(reference.name->plain_path()) | 1;
  } else if (reference.kind == ReferenceKind::string) {
    found = ComparableName::of_string(reference.contents);
  } else {
    scratch_.clear();
    reference.name->print_without_ordinals(scratch_);
    found.wording = hash_text(scratch_.view()) | 1;
    found.lambda = reference.name->ordinals.empty() || mixes_notations_ ? 0 : hash_of_lambda(*reference.name);
    if (reference.kind == ReferenceKind::field_data) {
      add_contents(found, reference.contents);
    }
  }
  found.contents = mixes_notations_ ? 0 : found.contents;
  // The other side could not tell which of its instructions work on a delegate cache.
  found.kind =
      mixes_notations_ && reference.kind == ReferenceKind::delegate_cache ? ReferenceKind::other : reference.kind;
  // Which lambdas a process compiled depends on which ran, so its bodies do not tell lambdas apart.
  found.lambda = traits_.is_of_process ? 0 : found.lambda;
  return found;
}

} // namespace r2rscope
