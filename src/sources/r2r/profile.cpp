#include "sources/r2r/profile.h"

#include "formats/r2r/codec/native_format.h"
#include "formats/r2r/codec/pgo.h"
#include "model/method_reader.h"

namespace r2rscope {

std::vector<ProfileCount> profile_counts(const R2rImage& image, const Method& method) {
  std::vector<ProfileCount> counts;
  const Bytes section = image.header().section(SectionId::pgo_data);
  if (section.empty()) {
    return counts;
  }
  // Equal instances can be spelled with different tokens, but they print alike.
  Text wanted;
  MethodReader(image).print_name(wanted, method, MethodStyle::declaration);
  TypeStore types;
  for (const uint32_t position : native_hashtable_entries(section)) {
    ByteReader entry(section, position);
    const MemberReference key = image.read_key(entry, types);
    Text name;
    if (key.module == method.module && key.token == method.token) {
      NamePrinter(image.modules()).method(name, key, types, MethodStyle::declaration);
    }
    if (name.view() != wanted.view()) {
      continue;
    }
    for (const PgoRecord& record : decode_pgo_records(entry)) {
      // Blocks that the JIT added have negative keys, and no place in the IL.
      if ((record.counts_block() || record.counts_edge()) && record.values.size() == 1 && record.il >= 0 &&
          record.other >= 0) {
        const auto target = static_cast<uint32_t>(record.other);
        counts.push_back({static_cast<uint32_t>(record.il), record.counts_edge() ? std::optional(target) : std::nullopt,
                          record.values.front()});
      }
    }
    break;
  }
  return counts;
}

} // namespace r2rscope
