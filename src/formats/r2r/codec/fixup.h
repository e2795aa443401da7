#pragma once

// The signatures of import cells and of generic entry points (ZapSig::DecodeMethod and DecodeField in the runtime).

#include "base/address_map.h"
#include "base/readers.h"
#include "formats/metadata/signature.h"
#include "formats/r2r/fixup_kinds.h"
#include "formats/r2r/version.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

/// `module` is the one that tokens belong to unless the signature names another.
MemberReference read_method_reference(ByteReader& reader, ModuleIndex module, TypeStore& types);

/// The layout that code assumes a type has.
struct TypeLayout {
  uint32_t size = 0;
  std::optional<uint32_t> alignment;
  /// The element kind, if the type is passed in floating-point registers.
  std::optional<uint32_t> homogeneous_kind;
  /// A bit for each pointer-sized word that holds a reference.
  Bytes references;
};

struct InstructionSetCheck {
  uint32_t set = 0;
  /// The code needs the set to be present, or else absent.
  bool present = false;
};

struct NamedThunk {
  std::string_view name;
  Rva code{};
};

/// What an import cell stands for. Its kind's payload says which members are set.
struct Fixup {
  /// Null for a kind that we do not know, of which only `number` is set.
  const FixupKind* kind = nullptr;
  /// The dictionary look-up that wraps `kind`, if any, and the type that `this` is taken as.
  const FixupKind* lookup = nullptr;
  Types lookup_type;

  ModuleIndex module{};
  TypeStore types;
  Types type;
  MemberReference member;
  /// The method that `member` must resolve to in `type`; none if it must not be overridden.
  std::optional<MemberReference> implementation;
  /// A helper, a string literal's heap offset, a field offset, or a size of IL.
  uint32_t number = 0;
  uint32_t base_offset = 0;
  TypeLayout layout;
  /// The IL that a method must still have, followed by the names and strings that its tokens stand for.
  Bytes il_copy;
  std::vector<InstructionSetCheck> instruction_sets;
  std::vector<NamedThunk> thunks;
  Rva code{};
  Rva destination{};
  /// Bytes in the signature.
  size_t size = 0;
};

Fixup decode_fixup(Bytes signature, const Features& features, unsigned pointer_size);

} // namespace r2rscope
