#include "formats/pe/relocations.h"

#include "base/diagnostics.h"
#include "base/readers.h"

#include <algorithm>

namespace r2rscope {
namespace {

constexpr uint32_t page_size = 0x1000;
/// IMAGE_REL_BASED_HIGHLOW
constexpr uint32_t whole_32_bits = 3;

} // namespace

Relocations::Relocations(const AddressMap& addresses) {
  succeeds([&] { read_blocks(addresses, blocks_); });
  std::ranges::sort(blocks_, {}, &Block::page);
}

void Relocations::check(const AddressMap& addresses) {
  std::vector<Block> blocks;
  read_blocks(addresses, blocks);
}

void Relocations::read_blocks(const AddressMap& addresses, std::vector<Block>& blocks) {
  for (ByteReader reader(addresses.at(addresses.relocations(), "PE base relocations")); !reader.at_end();) {
    const auto block = reader.read<RvaRange>();
    if (block.size < sizeof block || raw(block.rva) % page_size != 0) {
      reader.fail("has a block of ", block.size, " bytes for the page at ", block.rva);
    }
    blocks.push_back({block.rva, reader.take(block.size - sizeof block)});
  }
}

const std::vector<Rva>& Relocations::in_page(Rva page) {
  const auto [known, is_new] = pages_.try_emplace(page);
  std::vector<Rva>& places = known->second;
  if (is_new) {
    for (const Block& block : std::ranges::equal_range(blocks_, page, {}, &Block::page)) {
      places.reserve(block.entries.count<uint16_t>());
      for (size_t index = 0; index < block.entries.count<uint16_t>(); ++index) {
        if (const uint32_t entry = block.entries.element<uint16_t>(index); entry / page_size == whole_32_bits) {
          places.push_back(page + (entry % page_size));
        }
      }
    }
    if (!std::ranges::is_sorted(places)) {
      std::ranges::sort(places);
    }
    places.erase(std::ranges::unique(places).begin(), places.end());
  }
  return places;
}

void Relocations::find(RvaRange range, std::vector<Rva>& found) {
  const uint64_t end = uint64_t{raw(range.rva)} + range.size;
  for (uint64_t page = raw(range.rva) & ~(page_size - 1); page < end; page += page_size) {
    const std::vector<Rva>& places = in_page(Rva{static_cast<uint32_t>(page)});
    for (auto place = std::ranges::lower_bound(places, range.rva); place != places.end() && raw(*place) < end;
         ++place) {
      found.push_back(*place);
    }
  }
}

} // namespace r2rscope
