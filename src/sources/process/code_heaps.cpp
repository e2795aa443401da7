#include "sources/process/code_heaps.h"

#include "base/limits.h"

#include <algorithm>
#include <set>

namespace r2rscope {
namespace {

/// The map of sections is a tree of five levels, each indexed by eight bits of the address.
constexpr unsigned top_level_shift = 49;
constexpr unsigned last_level_shift = 17;
constexpr unsigned level_bits = 8;
constexpr size_t level_entries = size_t{1} << level_bits;
/// A link to something that can be unloaded has this bit.
constexpr uint64_t collectible_bit = 1;

/// A heap's map has a word for each 256 bytes, and in it a nibble for each 32, the highest first.
constexpr uint64_t bytes_per_word = 256;
constexpr uint64_t bytes_per_nibble = 32;
constexpr uint32_t nibbles_per_word = 8;
constexpr uint64_t block_alignment = 4;

uint64_t top_level_of(const Contract& runtime) {
  return runtime.global("ExecutionManagerCodeRangeMapAddress") + runtime.offset("RangeSectionMap.TopLevelData");
}

CodeSection read_section(const Contract& runtime, uint64_t section) {
  constexpr uint32_t is_collectible = 1;
  constexpr uint32_t is_code_heap = 2;
  constexpr uint32_t is_range_list = 4;
  const auto flags = runtime.read<uint32_t>(section, "RangeSection.Flags");
  const bool holds_stubs = (flags & is_range_list) != 0;
  constexpr std::string_view stub_kind = "CodeRangeMapRangeList.RangeListType";
  return {.start = runtime.pointer(section, "RangeSection.RangeBegin"),
          .end = runtime.pointer(section, "RangeSection.RangeEndOpen"),
          .heap = (flags & is_code_heap) != 0 ? runtime.pointer(section, "RangeSection.HeapList") : 0,
          .module = runtime.pointer(section, "RangeSection.R2RModule"),
          .holds_stubs = holds_stubs,
          .is_collectible = (flags & is_collectible) != 0,
          .stub_kind = holds_stubs && runtime.has(stub_kind)
                           ? runtime.read<uint32_t>(runtime.pointer(section, "RangeSection.RangeList"), stub_kind)
                           : 0};
}

/// The sections that reach into the range of one entry of the last level.
std::vector<uint64_t> sections_in_list(const Contract& runtime, uint64_t fragment) {
  std::vector<uint64_t> sections;
  for (; fragment != 0; fragment = runtime.pointer(fragment, "RangeSectionFragment.Next") & ~collectible_bit) {
    require_sound(sections.size() < level_entries, "a list of code ranges has no end");
    sections.push_back(runtime.pointer(fragment, "RangeSectionFragment.RangeSection"));
  }
  return sections;
}

class HeapFinder {
public:
  HeapFinder(const Contract& runtime, Diagnostics& diagnostics) : runtime_(runtime), diagnostics_(diagnostics) {}

  std::set<uint64_t> find() {
    visit(top_level_of(runtime_), top_level_shift);
    return std::move(heaps_);
  }

private:
  void visit(uint64_t level, unsigned shift) {
    for (const uint64_t link : runtime_.memory().read<std::array<uint64_t, level_entries>>(level)) {
      const uint64_t next = link & ~collectible_bit;
      if (next != 0 && !diagnostics_.is_full() && seen_.insert(next).second) {
        diagnostics_.attempt([&] { shift > last_level_shift ? visit(next, shift - level_bits) : add_heaps(next); });
      }
    }
  }

  void add_heaps(uint64_t fragment) {
    for (const uint64_t section : sections_in_list(runtime_, fragment)) {
      if (const uint64_t heap = read_section(runtime_, section).heap; heap != 0) {
        heaps_.insert(heap);
      }
    }
  }

  const Contract& runtime_;
  Diagnostics& diagnostics_;
  std::set<uint64_t> seen_;
  std::set<uint64_t> heaps_;
};

/// A word whose whole range lies in one block holds that block's offset, marked by a last nibble above 8.
std::optional<uint64_t> offset_in_word(uint32_t word) {
  const uint32_t mark = word & 15;
  return mark > nibbles_per_word ? std::optional((word - mark) + ((mark - nibbles_per_word - 1) * block_alignment))
                                 : std::nullopt;
}

/// Of the blocks that start in a word's range, from the start of the map.
std::vector<uint64_t> starts_in_word(uint32_t word, uint64_t index) {
  std::vector<uint64_t> starts;
  for (uint32_t place = 0; place < nibbles_per_word && !offset_in_word(word); ++place) {
    if (const uint32_t nibble = (word >> (28 - (4 * place))) & 15; nibble != 0) {
      starts.push_back((index * bytes_per_word) + (place * bytes_per_nibble) + ((nibble - 1) * block_alignment));
    }
  }
  return starts;
}

CodeBlock block_at(const Contract& runtime, uint64_t start) {
  const uint64_t header = runtime.memory().pointer(start - sizeof(uint64_t));
  return {start, header, header <= runtime.global("StubCodeBlockLast")};
}

void add_blocks(const Contract& runtime, uint64_t heap, uint64_t& room, std::vector<CodeBlock>& blocks,
                Diagnostics& diagnostics) {
  const uint64_t base = runtime.pointer(heap, "CodeHeapListNode.MapBase");
  const uint64_t size = runtime.pointer(heap, "CodeHeapListNode.EndAddress") - base;
  if (size > room) {
    fail(Problem::limit, "its heaps of code are larger than the limit of ", limits::code_heaps >> 30, " GiB");
  }
  room -= size;
  const std::vector<uint8_t> stored =
      runtime.memory().read(runtime.pointer(heap, "CodeHeapListNode.HeaderMap"),
                            (size + bytes_per_word - 1) / bytes_per_word * sizeof(uint32_t));
  const Bytes map(stored);
  for (uint64_t index = 0; index < map.count<uint32_t>() && !diagnostics.is_full(); ++index) {
    for (const uint64_t start : starts_in_word(map.element<uint32_t>(index), index)) {
      diagnostics.attempt([&] { blocks.push_back(block_at(runtime, base + start)); });
    }
  }
}

} // namespace

std::optional<CodeSection> code_section_at(const Contract& runtime, uint64_t address) {
  uint64_t link = top_level_of(runtime);
  for (unsigned shift = top_level_shift; shift >= last_level_shift && link != 0; shift -= level_bits) {
    link = runtime.memory().pointer(link + ((address >> shift) % level_entries * sizeof link)) & ~collectible_bit;
  }
  for (const uint64_t each : sections_in_list(runtime, link)) {
    if (const CodeSection section = read_section(runtime, each); section.start <= address && address < section.end) {
      return section;
    }
  }
  return std::nullopt;
}

std::optional<CodeBlock> code_block_before(const Contract& runtime, uint64_t address) {
  const uint64_t heap = code_section_at(runtime, address).value_or(CodeSection{}).heap;
  if (heap == 0) {
    return std::nullopt;
  }
  const uint64_t base = runtime.pointer(heap, "CodeHeapListNode.MapBase");
  const uint64_t map = runtime.pointer(heap, "CodeHeapListNode.HeaderMap");
  const uint64_t own = (address - base) / bytes_per_word;
  for (const uint64_t index : {own, own - std::min<uint64_t>(own, 1)}) {
    const auto word = runtime.memory().read<uint32_t>(map + (index * sizeof(uint32_t)));
    std::optional<uint64_t> found = offset_in_word(word);
    for (const uint64_t start : starts_in_word(word, index)) {
      found = base + start <= address ? start : found;
    }
    if (found) {
      return block_at(runtime, base + *found);
    }
  }
  return std::nullopt;
}

std::vector<CodeBlock> all_code_blocks(const Contract& runtime, Diagnostics& diagnostics) {
  std::vector<CodeBlock> blocks;
  uint64_t room = limits::code_heaps;
  for (const uint64_t heap : HeapFinder(runtime, diagnostics).find()) {
    diagnostics.attempt([&] { add_blocks(runtime, heap, room, blocks, diagnostics); });
  }
  std::ranges::sort(blocks, {}, &CodeBlock::start);
  const auto repeats = std::ranges::unique(blocks, {}, &CodeBlock::start);
  blocks.erase(repeats.begin(), repeats.end());
  return blocks;
}

} // namespace r2rscope
