#include "sources/r2r/image_header.h"

#include "base/limits.h"

#include <algorithm>
#include <utility>

namespace r2rscope {

SectionTable SectionTable::read(ByteReader reader) {
  SectionTable table;
  table.flags = reader.read<uint32_t>();
  const auto count = reader.read<uint32_t>();
  if (count > limits::sections) {
    throw reader.bytes().error(Problem::limit, reader.position(),
                               concat("has ", count, " sections, past the limit of ", limits::sections));
  }
  while (table.sections.size() < count) {
    table.sections.push_back(reader.read<SectionEntry>());
  }
  return table;
}

std::optional<RvaRange> SectionTable::find(SectionId id) const {
  const auto found = std::ranges::find(sections, id, &SectionEntry::id);
  return found == sections.end() ? std::nullopt : std::optional(found->range);
}

ImageHeader ImageHeader::read(AddressMap addresses, uint16_t machine, Rva rva) {
  ByteReader reader(addresses.at(rva, "ReadyToRun header"));
  if (reader.take(r2r_signature.size()).chars() != r2r_signature) {
    reader.bytes().fail(0, "lacks the RTR signature");
  }
  ImageHeader header;
  header.addresses = std::move(addresses);
  header.machine = machine;
  header.version = reader.read<Version>();
  header.target = target_of_machine(machine);
  header.target.features = features_of(header.version);
  header.table = SectionTable::read(reader);
  return header;
}

Bytes ImageHeader::section(const SectionTable& owner, SectionId id) const {
  return addresses.at(owner.find(id).value_or(RvaRange{}), section_name(id));
}

} // namespace r2rscope
