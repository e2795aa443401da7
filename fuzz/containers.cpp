// The files that hold or describe code: PE, ELF and Mach-O, bundles, the runtime's traces, and perf's recordings.

#include "formats/bundle/bundle.h"
#include "formats/elf/elf_file.h"
#include "formats/nettrace/instrumentation.h"
#include "formats/nettrace/runtime_events.h"
#include "formats/pe/debug_directory.h"
#include "formats/pe/relocations.h"
#include "linux/perf/naming.h"
#include "os/output_file.h"
#include "sources/input/file_sizes.h"
#include "sources/input/members.h"
#include "targets.h"

namespace r2rscope::fuzz {
namespace {

std::string_view spare_nothing(const InputFile& /*existing*/) { return {}; }

} // namespace

void pe(Bytes input) {
  Diagnostics diagnostics;
  attempt([&] { identify(input, diagnostics); });
  if (ElfFile::has_signature(input)) {
    ElfFile(input).symbols();
    return;
  }
  const PeFile file(input);
  attempt([&] { file.find_export(composite_header_export); });
  attempt([&] { DebugDirectory::read(file); });
  attempt([&] { Relocations::check(file.addresses()); });
  Relocations relocations(file.addresses());
  std::vector<Rva> found;
  for (const AddressMap::Segment& segment : file.addresses().segments()) {
    relocations.find({segment.range.rva, static_cast<uint32_t>(segment.bytes.size())}, found);
  }
}

void bundle(Bytes input) {
  const InputFile file = file_of(input);
  for (const BundleMember& member : read_bundle_manifest(input, find_bundle_manifest(input).value_or(0)).members) {
    attempt([&] { require(open_member(file, member).bytes().size() == member.size, "a member has its stated size"); });
  }
}

void archive(Bytes input) {
  const InputFile file = file_of(input);
  Diagnostics diagnostics;
  const auto check = [](const OpenedMember& member, Diagnostics&) {
    require(member.file.path().empty() || member.file.bytes().size() == member.entry->size,
            "a member has its stated size");
  };
  const auto container = open_container(file, {FileKind::archive});
  attempt([&] { visit_members(container, std::array<std::string, 1>{"a.json"}, diagnostics, check); });
  visit_members(container, {}, diagnostics, check);
  uint64_t packed = 0;
  measure_file(file, false, {.jobs = 1}, diagnostics,
               [&](const FileSizes& sizes, Diagnostics&) { packed += sizes.packed_size.value_or(0); });
  require(identify(input, diagnostics).kind != FileKind::archive || !diagnostics.empty() || packed == input.size(),
          "packed sizes add up to the archive's");
}

void nettrace(Bytes input) {
  const Nettrace trace = read_nettrace(input);
  read_instrumentation(trace);
  RuntimeEvents::read(trace);
}

void perf_data(Bytes input) {
  const std::filesystem::path path = scratch_folder() / "perf.data";
  OutputFile saved(path, spare_nothing);
  saved.write(input.chars());
  saved.commit();

  Diagnostics diagnostics;
  perf::Recording recording(path, diagnostics);
  OutputFile output(scratch_folder() / "named.data", spare_nothing);
  perf::name_recording(
      recording, output, {.root = samples()}, CompanionStore(scratch_folder(), CompanionStore::Reader::profiler, 1),
      [](auto...) {}, diagnostics);
}

} // namespace r2rscope::fuzz
