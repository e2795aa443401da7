#pragma once

// The kinds of thing that an import cell can ask the runtime for (readytorun.h), and what each one's signature holds
// (LoadDynamicInfoEntry in jitinterface.cpp, and genericdict.cpp).

#include <cstdint>
#include <string_view>

namespace r2rscope {

enum class FixupPayload : uint8_t {
  /// Another fixup, to be looked up in a generic dictionary.
  lookup,
  type_and_lookup,
  type,
  method,
  field,
  method_def_row,
  member_ref_row,
  slot_and_type,
  helper,
  string,
  type_layout,
  offset_and_field,
  two_offsets_and_field,
  method_and_type,
  declaring_type,
  instruction_sets,
  virtual_override,
  il_body,
  code_address,
  string_thunks,
  two_addresses,
};

struct FixupKind {
  uint8_t number = 0;
  /// The runtime's name.
  std::string_view name;
  FixupPayload payload = FixupPayload::type;
  /// What a listing puts around the payload.
  std::string_view before;
  std::string_view after;
};

/// Null if we do not know the number.
const FixupKind* find_fixup_kind(uint8_t number);

} // namespace r2rscope
