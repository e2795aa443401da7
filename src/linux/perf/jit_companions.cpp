#include "linux/perf/jit_companions.h"

#include "base/limits.h"

#include <algorithm>

namespace r2rscope::perf {
namespace {

constexpr uint64_t tables_alignment = 0x10000;

/// By address.
std::vector<uint64_t> starts_in(const CodeSource& capture, const AddressRanges& heaps) {
  std::vector<uint64_t> starts;
  for (const Method& method : capture.methods().all()) {
    succeeds([&] {
      if (const uint64_t start = capture.compilation_of(method).value_or(Compilation{}).address; heaps.find(start)) {
        starts.push_back(start);
      }
    });
  }
  return starts;
}

/// The highest place that is free. perf takes a file's lowest mapping for its base, and the tables are always mapped.
uint64_t find_room_below(uint64_t address, uint64_t size, const AddressRanges& occupied) {
  uint64_t end = address;
  for (auto next = occupied.all().upper_bound(address);; --next) {
    const uint64_t free_from = next == occupied.all().begin() ? 0 : std::prev(next)->second;
    if (end > free_from && end - free_from >= size + tables_alignment) {
      return (end - size) & ~(tables_alignment - 1);
    }
    if (next == occupied.all().begin()) {
      fail(Problem::unsupported, "the process has no room for unwind tables below its code at ", Hex{address});
    }
    end = std::prev(next)->first;
  }
}

NamedImage describe_companion(std::string path, StoredCompanion companion, uint64_t tables, uint64_t room) {
  NamedImage named{std::move(path), std::move(companion)};
  const InputFile stored = InputFile::open(named.companion.path);
  const ElfFile elf(stored.bytes());
  for (const ElfFile::Segment& segment : elf.segments()) {
    if (segment.type == ElfFile::load_segment && segment.address - tables < room) {
      const uint64_t size = std::min(segment.size, tables + room - segment.address);
      named.parts.push_back({segment.address, {segment.offset, size}, Mapping::readable});
    } else if (segment.type == ElfFile::load_segment) {
      named.parts.push_back({segment.address, {segment.offset, segment.size}, Mapping::readable | Mapping::executable});
    }
  }
  named.symbols = elf.symbols();
  std::ranges::sort(named.symbols, {}, &ElfFile::Symbol::address);
  return named;
}

} // namespace

size_t count_bodies_in(const CodeSource& capture, const AddressRanges& heaps) {
  return starts_in(capture, heaps).size();
}

std::vector<NamedImage> export_jit_code(const CodeSource& capture, const std::string& path, const AddressRanges& heaps,
                                        AddressRanges occupied, const CompanionStore& store, Diagnostics& diagnostics) {
  // A capture has several times the size of its code's unwind tables.
  const uint64_t room = tables_alignment + capture.file().bytes().size();
  const std::vector<uint64_t> starts = starts_in(capture, heaps);
  std::vector<NamedImage> companions;
  diagnostics.attempt([&] {
    for (auto next = starts.begin(); next != starts.end();) {
      if (companions.size() == limits::jit_companions) {
        fail(Problem::limit, "the JIT code lies in more distant places than the limit of ", limits::jit_companions);
      }
      const uint64_t tables = find_room_below(*next, room, occupied);
      occupied.add(tables, tables + room);
      companions.push_back(describe_companion(companions.empty() ? path : concat(path, ' ', companions.size() + 1),
                                              store.get(capture, diagnostics, {.tables = tables}), tables, room));
      next = std::find_if(next + 1, starts.end(),
                          [&](uint64_t start) { return start - tables >= ProcessPlacement::reach_of_tables; });
    }
  });
  return companions;
}

} // namespace r2rscope::perf
