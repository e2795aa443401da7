#include "analysis/diff/comparable_names.h"

#include "analysis/diff/hash.h"
#include "analysis/diff/stable_names.h"
#include "base/limits.h"
#include "model/name_reader.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

size_t table_size_for(const References& references) {
  constexpr size_t largest = size_t{1} << 18;
  return std::bit_ceil(std::min(references.cell_count() + 1, largest));
}

/// 0 if there is none. A delegate's method comes in the place of a parameter: `new Action(Demo.<>c.<Main>b__0())`.
uint64_t hash_of_lambda_in(std::string_view symbol) {
  Name name;
  parse_name(symbol, name);
  const NamePart* parameters = name.find(NameRole::parameters);
  if (lambda_in(name).empty() && parameters != nullptr) {
    parse_name(std::string(name.view().substr(parameters->span.offset + 1)), name);
  }
  return lambda_in(name).empty() ? 0 : hash_text(lambda_in(name));
}

void add_contents(ComparableName& name, Bytes contents) {
  name.wording = hash_text(contents.chars(), name.wording) | 1;
  name.contents = static_cast<uint32_t>(hash_text(contents.chars())) | 1;
}

} // namespace

ComparableName ComparableName::of_symbol(std::string_view name, Text& scratch) {
  scratch.clear();
  print_without_ordinals(scratch, name);
  return {.wording = hash_text(scratch.view()) | 1,
          .lambda = scratch.size() < name.size() ? hash_of_lambda_in(name) : 0};
}

ComparableName ComparableName::of_string(Bytes utf16) {
  ComparableName name;
  add_contents(name, utf16);
  name.contents = utf16.size() / 2 > limits::literal_length ? name.contents : 0;
  return name;
}

ComparableNames::ComparableNames(const CodeSource& image, References& references, bool mixes_notations)
    : references_(references), traits_(image.traits()), mixes_notations_(mixes_notations),
      cell_bits_(std::countr_zero(image.architecture().traits().pointer_size)), known_(table_size_for(references)) {}

ComparableName ComparableNames::read(Rva target, std::string_view name) {
  if (name.empty()) {
    return {};
  }
  const Reference reference = references_.describe(target, name);
  ComparableName found;
  if (mixes_notations_) {
    Name parsed;
    parse_name(name, parsed);
    found.wording = hash_text(parsed.plain_path()) | 1;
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
