#pragma once

// The small sections that save the runtime a search of the metadata (its readytoruninfo.cpp, and for the type maps
// crossgen2's TypeMapManager).

#include "base/bytes.h"
#include "formats/metadata/token.h"
#include "formats/r2r/codec/entry_point.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

/// TypeDef and ExportedType tokens, in stored order.
std::vector<Token> decode_available_types(Bytes section);

/// The MethodDefs that have generic parameters of their own.
std::vector<Token> decode_generic_methods(Bytes section);

struct NestedType {
  Token type{};
  Token enclosing{};
};

std::vector<NestedType> decode_enclosing_types(Bytes section);

struct GenericType {
  Token type{};
  /// 3 stands for three or more.
  uint8_t parameter_count = 0;
  bool has_constraints = false;
  bool has_variance = false;
};

std::vector<GenericType> decode_generic_types(Bytes section);

/// A used entry of the cuckoo filter that tells quickly that a member lacks an attribute.
struct AttributeFingerprint {
  uint32_t bucket = 0;
  uint16_t fingerprint = 0;
};

std::vector<AttributeFingerprint> decode_attribute_filter(Bytes section);

/// What the TypeMap attributes of one group say. Types and assemblies are import cells.
struct TypeMap {
  struct Entry {
    /// The key of an external map. Not escaped.
    std::optional<std::string_view> name;
    /// The key of a proxy map.
    std::optional<CellIndex> source;
    CellIndex target;
  };

  CellIndex group;
  /// Otherwise the runtime reads the attributes itself.
  bool precomputed = true;
  std::vector<Entry> entries;
};

std::vector<TypeMap> decode_external_type_maps(Bytes section);
std::vector<TypeMap> decode_proxy_type_maps(Bytes section);
std::vector<TypeMap> decode_type_map_assemblies(Bytes section);

} // namespace r2rscope
