#include "export/companion.h"

#include "base/parallel.h"
#include "base/pieces.h"
#include "export/elf_layout.h"
#include "export/unit_builder.h"
#include "image/thunks.h"

#include <xxhash.h>

#include <algorithm>

namespace r2rscope {
namespace {

/// Each unit repeats its types, and a debugger reads a whole unit for one address.
constexpr size_t methods_per_unit = 256;

/// One for each body.
std::vector<const Method*> distinct_methods(const Image& image) {
  std::vector<const Method*> methods;
  for (const Method& method : image.methods().all()) {
    if (methods.empty() || methods.back()->function != method.function) {
      methods.push_back(&method);
    }
  }
  return methods;
}

void add_unowned_functions(const ExportContext& context, std::vector<UnitOutput>& units, Diagnostics& diagnostics) {
  std::vector<bool> is_owned(context.image.functions().size());
  for (const UnitOutput& unit : units) {
    for (const uint32_t index : unit.functions) {
      is_owned[index] = true;
    }
  }
  std::vector<uint32_t> unowned;
  for (uint32_t index = 0; index < is_owned.size(); ++index) {
    if (!is_owned[index]) {
      unowned.push_back(index);
    }
  }
  units.push_back(UnitBuilder(context).of_functions(unowned, diagnostics));
}

std::vector<UnitOutput> build_units(const ExportContext& context, unsigned jobs, Diagnostics& diagnostics) {
  const std::vector<const Method*> methods = distinct_methods(context.image);
  const Pieces<const Method* const> pieces{methods, methods_per_unit};
  // The thunks take the first turn, since finding them can take long, and the last place, which is theirs in memory.
  std::vector<UnitOutput> units(1 + pieces.count());
  const OrderedLoop loop(units.size(), jobs);
  std::vector<std::optional<UnitBuilder>> builders(loop.workers());
  std::vector<Diagnostics> problems(loop.slots());
  loop.run(
      [&](size_t piece, size_t worker, size_t slot) {
        UnitBuilder& builder = builders[worker] ? *builders[worker] : builders[worker].emplace(context);
        if (piece == 0) {
          units.back() = builder.of_thunks(problems[slot]);
          return;
        }
        units[piece - 1] = builder.of_methods(pieces[piece - 1], problems[slot]);
      },
      [&](size_t slot) { diagnostics.absorb(problems[slot]); });
  add_unowned_functions(context, units, diagnostics);
  return units;
}

} // namespace

AddressMap::Segment find_code_segment(const Image& image) {
  const Rva first = image.functions().size() > 0
                        ? image.functions()[0].code.rva
                        : image.header().table.find(SectionId::thunks).value_or(RvaRange{}).rva;
  const std::vector<AddressMap::Segment>& segments = image.addresses().segments();
  const auto found = std::ranges::find_if(segments, [&](const auto& each) { return each.range.contains(first); });
  return found != segments.end() ? *found : AddressMap::Segment{};
}

BuildId build_id(const Image& image) {
  const Bytes file = image.file().bytes();
  XXH128_canonical_t hash{};
  XXH128_canonicalFromHash(&hash, XXH3_128bits(file.data(), file.size()));
  // perf's files have room for 20 bytes, and its older versions take every id to be that long.
  ByteWriter bytes;
  bytes.append(hash.digest);
  bytes.big_endian(file.size(), 4);
  return Bytes(bytes.bytes()).read<BuildId>(0);
}

CompanionSummary write_companion(Output& out, const Image& image, const CompanionOptions& options,
                                 Diagnostics& diagnostics) {
  const dwarf::Encoding encoding{options.dwarf_version, image.architecture().traits().pointer_size,
                                 static_cast<uint8_t>(options.dwarf64 ? 8 : 4)};
  const ExportContext context{image,           image.architecture().native_abi(), encoding.checked(),
                              options.listing, find_code_segment(image),          options.relocatable};
  if (options.relocatable && encoding.offset_size > encoding.address_size) {
    fail(Problem::usage, "a 32-bit target has no relocations for 64-bit DWARF");
  }
  std::vector<UnitOutput> units = build_units(context, options.jobs, diagnostics);
  // The ELF file is written by one thread, which leaves the others for the listing.
  CompanionSummary summary;
  Diagnostics listing_problems;
  OrderedLoop(options.listing != nullptr && options.listing_output != nullptr ? 2 : 1, options.jobs)
      .run(
          [&](size_t piece, size_t /*worker*/, size_t /*slot*/) {
            if (piece == 0) {
              summary = write_elf(out, context, units);
              units.clear();
            } else {
              options.listing->write(*options.listing_output, options.jobs, listing_problems);
            }
          },
          [](size_t /*slot*/) {});
  diagnostics.absorb(listing_problems);
  return summary;
}

} // namespace r2rscope
