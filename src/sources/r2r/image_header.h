#pragma once

#include "arch/architecture.h"
#include "base/address_map.h"
#include "base/readers.h"
#include "formats/r2r/header.h"
#include "formats/r2r/version.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

/// The flags and sections of an image, or of one assembly in a composite.
struct SectionTable {
  uint32_t flags = 0;
  std::vector<SectionEntry> sections;

  static SectionTable read(ByteReader reader);
  bool has_flag(uint32_t flag) const { return (flags & flag) != 0; }
  std::optional<RvaRange> find(SectionId id) const;
};

/// What the headers of a ReadyToRun image say.
struct ImageHeader {
  AddressMap addresses;
  uint16_t machine = 0;
  Version version;
  /// Has no architecture if we do not know the machine.
  Target target;
  SectionTable table;
  /// Of the assembly that this image also is; empty for a composite.
  RvaRange metadata;

  /// `rva` is that of the ReadyToRun signature.
  static ImageHeader read(AddressMap addresses, uint16_t machine, Rva rva);

  bool is_composite() const { return table.find(SectionId::components).has_value(); }
  /// Empty if there is no such section.
  Bytes section(SectionId id) const { return section(table, id); }
  Bytes section(const SectionTable& owner, SectionId id) const;
  /// Not escaped.
  std::string_view compiler() const { return section(SectionId::compiler).c_string(); }
  /// The file name of the composite that holds a component's code. Not escaped.
  std::string_view owner_composite() const { return section(SectionId::owner_composite).c_string(); }
};

} // namespace r2rscope
