#include "formats/r2r/codec/lookup_tables.h"

#include "formats/r2r/codec/native_format.h"

namespace r2rscope {
namespace {

CellIndex read_cell(ByteReader& reader) {
  const uint32_t section = read_native_unsigned(reader);
  return {section, read_native_unsigned(reader)};
}

/// `read_rest(reader, map)` continues after the group's type.
template <class ReadRest> std::vector<TypeMap> decode_groups(Bytes section, const ReadRest& read_rest) {
  std::vector<TypeMap> maps;
  size_t entry_count = 0;
  for (const uint32_t position : native_hashtable_entries(section)) {
    ByteReader reader(section, position);
    TypeMap& map = maps.emplace_back();
    map.group = read_cell(reader);
    read_rest(reader, map);
    entry_count += map.entries.size();
    if (entry_count > section.size()) {
      section.fail(position, "lists more types than its bytes can hold");
    }
  }
  return maps;
}

template <class ReadKey> std::vector<TypeMap> decode_keyed_groups(Bytes section, const ReadKey& read_key) {
  return decode_groups(section, [&](ByteReader& group, TypeMap& map) {
    map.precomputed = read_native_unsigned(group) != 0;
    for (const uint32_t position :
         map.precomputed ? native_hashtable_entries(section, group.position()) : std::vector<uint32_t>()) {
      ByteReader reader(section, position);
      TypeMap::Entry& entry = map.entries.emplace_back();
      read_key(reader, entry);
      entry.target = read_cell(reader);
    }
  });
}

} // namespace

std::vector<Token> decode_available_types(Bytes section) {
  std::vector<Token> types;
  for (const uint32_t position : native_hashtable_entries(section)) {
    ByteReader reader(section, position);
    const uint32_t stored = read_native_unsigned(reader);
    types.push_back(make_token((stored & 1) != 0 ? Table::exported_type : Table::type_def, stored >> 1));
  }
  return types;
}

std::vector<Token> decode_generic_methods(Bytes section) {
  std::vector<Token> methods;
  const auto count = section.read<uint32_t>(0);
  for (uint32_t index = 0; index < count; ++index) {
    // The highest bit comes first, whatever the format document says.
    if ((section.read<uint8_t>(sizeof count + (index / 8)) & (0x80U >> (index % 8))) != 0) {
      methods.push_back(make_token(Table::method_def, index + 1));
    }
  }
  return methods;
}

std::vector<NestedType> decode_enclosing_types(Bytes section) {
  std::vector<NestedType> types;
  const auto count = section.read<uint16_t>(0);
  for (uint32_t row = 1; row <= count; ++row) {
    if (const auto enclosing = section.element<uint16_t>(row); enclosing != 0) {
      types.push_back({make_token(Table::type_def, row), make_token(Table::type_def, enclosing)});
    }
  }
  return types;
}

std::vector<GenericType> decode_generic_types(Bytes section) {
  std::vector<GenericType> types;
  const auto count = section.read<uint32_t>(0);
  for (uint32_t index = 0; index < count; ++index) {
    const auto pair = section.read<uint8_t>(sizeof count + (index / 2));
    if (const unsigned nibble = index % 2 == 0 ? pair >> 4U : pair & 0xfU; nibble != 0) {
      types.push_back({make_token(Table::type_def, index + 1), static_cast<uint8_t>(nibble & 3), (nibble & 4) != 0,
                       (nibble & 8) != 0});
    }
  }
  return types;
}

std::vector<AttributeFingerprint> decode_attribute_filter(Bytes section) {
  constexpr uint32_t bucket_size = 8;
  std::vector<AttributeFingerprint> used;
  for (uint32_t index = 0; index < section.count<uint16_t>(); ++index) {
    if (const auto fingerprint = section.element<uint16_t>(index); fingerprint != 0) {
      used.push_back({index / bucket_size, fingerprint});
    }
  }
  return used;
}

std::vector<TypeMap> decode_external_type_maps(Bytes section) {
  return decode_keyed_groups(section, [](ByteReader& reader, TypeMap::Entry& entry) {
    entry.name = reader.take(read_native_unsigned(reader)).chars();
  });
}

std::vector<TypeMap> decode_proxy_type_maps(Bytes section) {
  return decode_keyed_groups(section,
                             [](ByteReader& reader, TypeMap::Entry& entry) { entry.source = read_cell(reader); });
}

std::vector<TypeMap> decode_type_map_assemblies(Bytes section) {
  return decode_groups(section, [](ByteReader& reader, TypeMap& map) {
    for (uint32_t count = read_native_unsigned(reader); count > 0; --count) {
      map.entries.push_back({{}, {}, read_cell(reader)});
    }
  });
}

} // namespace r2rscope
