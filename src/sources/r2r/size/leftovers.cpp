// The compiler of .NET 5 and before wrote images with NGen's code, and some of NGen's records came along (zapimage.cpp
// and zapheaders.cpp in the runtime).

#include "sources/r2r/size/leftovers.h"

#include <optional>

namespace r2rscope {
namespace {

std::optional<Claim> leftover_at(Bytes rest, uint16_t machine) {
  // The name of a native PDB, which only Windows images list in their debug directory.
  constexpr size_t pdb_record_size = 1048;
  if (rest.starts_with("RSDS") && rest.size() >= pdb_record_size) {
    return Claim::own(Part::symbols, rest.slice(0, pdb_record_size));
  }
  // Every compiler ends the table of functions with this. The older one does so for tables that it leaves empty too.
  if (rest.starts_with("\xff\xff\xff\xff")) {
    return Claim::own(Part::unwind, rest.slice(0, 4));
  }
  // CORCOMPILE_VERSION_INFO
  constexpr size_t version_record_size = 88;
  if (rest.size() >= version_record_size && rest.read<uint16_t>(18) == machine) {
    return Claim::own(Part::headers, rest.slice(0, version_record_size));
  }
  return std::nullopt;
}

} // namespace

void claim_leftovers(const ImageHeader& header, Ledger& ledger) {
  for (const FileRange gap : ledger.claim_padding()) {
    for (uint64_t at = align_up(gap.start, 4); at < gap.end;) {
      const std::optional<Claim> found = leftover_at(ledger.file().slice(at, gap.end - at), header.machine);
      if (!found) {
        break;
      }
      at += ledger.claim(*found);
    }
  }
}

} // namespace r2rscope
