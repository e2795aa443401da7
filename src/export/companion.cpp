#include "export/companion.h"

#include "base/ordered_map.h"
#include "export/elf_layout.h"
#include "export/own_files.h"
#include "export/unit_builder.h"
#include "os/output_file.h"
#include "os/processors.h"
#include "sources/r2r/image.h"

#include <xxhash.h>

#include <algorithm>

namespace r2rscope {
namespace {

/// Each unit repeats its types, and a debugger reads a whole unit for one address.
constexpr size_t methods_per_unit = 256;

/// Methods that share a body stay together.
std::vector<std::span<const Method>> cut_into_units(std::span<const Method> methods) {
  std::vector<std::span<const Method>> units;
  size_t first = 0;
  size_t bodies = 0;
  for (size_t next = 1; next <= methods.size(); ++next) {
    if (next == methods.size() ||
        (methods[next].function != methods[next - 1].function && ++bodies == methods_per_unit)) {
      units.push_back(methods.subspan(first, next - first));
      first = next;
      bodies = 0;
    }
  }
  return units;
}

std::vector<uint32_t> indices_of_false(const std::vector<bool>& flags) {
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; index < flags.size(); ++index) {
    if (!flags[index]) {
      indices.push_back(index);
    }
  }
  return indices;
}

void write_units(Output& out, const ExportContext& context, const CompanionOptions& options, Diagnostics& diagnostics) {
  struct Slot {
    UnitOutput unit;
    Diagnostics problems;
  };

  ElfLayout layout(out, context);
  std::optional<BlockWriter> listing;
  if (context.prints_listing) {
    listing.emplace(*options.listing_output);
  }
  const std::vector<std::span<const Method>> units = cut_into_units(context.image.methods().all());
  std::vector<bool> is_owned(context.image.functions().size());
  // The thunks take the first turn, since finding them can take long, and the last place, which is theirs in memory.
  UnitOutput last;
  const auto make_worker = [&] {
    return [&, builder = std::make_unique<UnitBuilder>(context)](size_t piece, Slot& slot) {
      slot.unit.clear();
      piece == 0 ? builder->of_thunks(last, slot.problems)
                 : builder->of_methods(units[piece - 1], slot.unit, slot.problems);
    };
  };
  ordered_map<Slot>({1 + units.size(), thread_count(options.jobs)}, make_worker, [&](size_t /*piece*/, Slot& slot) {
    layout.add(slot.unit);
    if (listing) {
      listing->append(slot.unit.listing.view());
    }
    for (const uint32_t function : slot.unit.functions) {
      is_owned[function] = true;
    }
    diagnostics.absorb(slot.problems);
  });
  if (listing) {
    Text inlinees;
    IlListing::Printer(*context.listing).print_inlinees(inlinees, diagnostics);
    listing->append(inlinees.view());
    listing->flush();
  }
  layout.add(last);
  // A capture's functions all have owners, though some are left out.
  if (context.runs == nullptr) {
    last.clear();
    UnitBuilder(context).of_functions(indices_of_false(is_owned), last, diagnostics);
    layout.add(last);
  }
  layout.finish();
}

} // namespace

AddressMap::Segment find_code_segment(const CodeSource& image) {
  const Rva first = image.functions().size() > 0
                        ? image.functions()[0].code.rva
                        : require_image(image).header().table.find(SectionId::thunks).value_or(RvaRange{}).rva;
  const std::vector<AddressMap::Segment>& segments = image.addresses().segments();
  const auto found = std::ranges::find_if(segments, [&](const auto& each) { return each.range.contains(first); });
  return found != segments.end() ? *found : AddressMap::Segment{};
}

BuildId build_id(const CodeSource& image, std::optional<uint64_t> tables) {
  const Bytes file = image.file().bytes();
  XXH128_canonical_t hash{};
  XXH128_canonicalFromHash(&hash, XXH3_128bits_withSeed(file.data(), file.size(), tables.value_or(0)));
  // perf's files have room for 20 bytes, and its older versions take every id to be that long.
  ByteWriter bytes;
  bytes.append(hash.digest);
  bytes.big_endian(file.size(), 4);
  return Bytes(bytes.bytes()).read<BuildId>(0);
}

void write_companion(Output& out, const CodeSource& image, const CompanionOptions& options, Diagnostics& diagnostics) {
  const dwarf::Encoding encoding{options.dwarf_version, image.architecture().traits().pointer_size,
                                 static_cast<uint8_t>(options.dwarf64 ? 8 : 4)};
  std::optional<CodeRuns> runs;
  if (image.traits().is_of_process) {
    if (options.relocatable || encoding.address_size != sizeof(uint64_t)) {
      fail(Problem::wrong_input, "a JIT capture cannot be exported as an object file, or for a 32-bit target");
    }
    runs.emplace(image, options.placement);
  }
  const ExportContext context{image,
                              image.architecture().frames().native_abi(),
                              encoding.checked(),
                              options.listing,
                              runs ? AddressMap::Segment{} : find_code_segment(image),
                              options.relocatable,
                              options.listing != nullptr && options.listing_output != nullptr,
                              options.variables,
                              options.cells && !runs,
                              runs ? &*runs : nullptr,
                              options.placement.tables};
  if (options.relocatable && encoding.offset_size > encoding.address_size) {
    fail(Problem::usage, "a 32-bit target has no relocations for 64-bit DWARF");
  }
  if (out.can_seek()) {
    write_units(out, context, options, diagnostics);
  } else {
    StringOutput whole;
    write_units(whole, context, options, diagnostics);
    out.write(whole.contents());
  }
}

void write_companion(Output& out, const std::filesystem::path& listing_file, const CodeSource& image,
                     CompanionOptions options, Diagnostics& diagnostics) {
  std::optional<OutputFile> listing;
  if (!options.listing->empty()) {
    options.listing_output = &listing.emplace(listing_file, spare_all_but_il_listings);
  }
  write_companion(out, image, options, diagnostics);
  if (listing) {
    listing->commit();
  }
}

} // namespace r2rscope
