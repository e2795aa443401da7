// The runtime's descriptors of fields, and where static fields lie.
#pragma once

#include "sources/process/published_types.h"

#include <map>

namespace r2rscope {

struct FieldDesc {
  uint64_t address = 0;
  Token token{};
  uint32_t offset = 0;
  /// Any reference is a class, and an enum is its number.
  Element element{};
  bool is_static = false;
  /// Its place is its thread's, or in the assembly's file.
  bool lies_elsewhere = false;
};

/// Those that a type declares itself.
std::vector<FieldDesc> fields_of(const Contract& runtime, const PublishedTypes& types, uint64_t type);

/// Something that the runtime keeps for the static fields of one type.
struct StaticPlace {
  enum class Kind : uint8_t { field, initialized_flag, statics_info };

  Kind kind = Kind::field;
  uint64_t type = 0;
  Token field{};
  uint32_t size = 1;
};

/// Of every type that is loaded, by address. Of a struct's box it reads only the type.
std::map<uint64_t, StaticPlace> find_static_places(const Contract& runtime, const PublishedTypes& types);

} // namespace r2rscope
