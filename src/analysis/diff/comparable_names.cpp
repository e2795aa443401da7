#include "analysis/diff/comparable_names.h"

#include "analysis/diff/delegate_cache.h"
#include "analysis/diff/hash.h"
#include "analysis/diff/stable_names.h"
#include "base/limits.h"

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

/// Of a helper, which a thunk may lead to. A capture has nothing but its name.
ComparableName::Role helper_role(std::string_view name) {
  using enum ComparableName::Role;
  if (name.ends_with("helper GetString") || name == "CORINFO_HELP_STRCNS") {
    return string_by_token;
  }
  return name == "CORINFO_HELP_FAIL_FAST" ? cookie_check : none;
}

/// Most cells are methods', and decoding those again would slow every comparison.
bool may_be_string_or_statics(Bytes signature) {
  using enum FixupPayload;
  const FixupKind* kind = find_fixup_kind(signature.read<uint8_t>(0) & 0x7fU);
  return kind != nullptr && (kind->payload == string || kind->payload == type || kind->payload == lookup ||
                             kind->payload == type_and_lookup);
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

ComparableNames::ComparableNames(const Image& image, bool mixes_notations)
    : image_(image), is_capture_(image.capture() != nullptr), mixes_notations_(mixes_notations),
      cell_bits_(std::countr_zero(image.architecture().traits().pointer_size)), known_(table_size_for(image)) {}

ComparableName ComparableNames::read(Rva target, std::string_view name) {
  if (name.empty()) {
    return {};
  }
  ComparableName found;
  if (mixes_notations_) {
    scratch_.clear();
    print_bare_target(scratch_, name);
    found.wording = hash_text(scratch_.view()) | 1;
  } else if (const std::optional<CellIndex> cell = image_.imports().find(target)) {
    found = read_cell(*cell, name);
  } else {
    found = read_place(target, name);
  }
  found.role = found.role != ComparableName::Role::none ? found.role : helper_role(name);
  // Which lambdas a capture holds depends on which ran, so its bodies do not tell lambdas apart.
  found.lambda = is_capture_ ? 0 : found.lambda;
  return found;
}

ComparableName ComparableNames::read_cell(CellIndex cell, std::string_view name) {
  ComparableName found = ComparableName::of_symbol(name, scratch_);
  try {
    if (!may_be_string_or_statics(image_.imports().signature(cell))) {
      return found;
    }
    const Fixup fixup = image_.imports().fixup(cell);
    const bool is_string = fixup.kind != nullptr && fixup.kind->payload == FixupPayload::string;
    if (const Assembly* assembly = is_string ? image_.modules().find(fixup.module) : nullptr) {
      return ComparableName::of_string(assembly->metadata().user_string(fixup.number));
    }
    if (is_delegate_cache(fixup, image_.modules())) {
      found.role = ComparableName::Role::delegate_cache;
    }
  } catch (const Error&) { // NOLINT(bugprone-empty-catch): naming the cell has reported it.
  }
  return found;
}

ComparableName ComparableNames::read_place(Rva target, std::string_view name) {
  ComparableName found = ComparableName::of_symbol(name, scratch_);
  succeeds([&] {
    if (const FieldData* field = find_field_data(image_.field_data(), target)) {
      add_contents(found, image_.addresses().find(field->range.rva).clip(0, field->range.size));
    }
  });
  return found;
}

} // namespace r2rscope
