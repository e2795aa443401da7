#include "formats/pe/debug_directory.h"

namespace r2rscope {
namespace {

struct DebugEntry {
  static constexpr uint32_t code_view = 2;
  static constexpr uint32_t embedded_pdb = 17;
  static constexpr uint32_t perf_map = 21;
  static constexpr uint16_t portable_minor_version = 0x504d;

  uint32_t characteristics;
  uint32_t timestamp;
  uint16_t major_version;
  uint16_t minor_version;
  uint32_t type;
  uint32_t size;
  Rva rva;
  uint32_t file_offset;
};

PdbReference read_code_view(const DebugEntry& entry, Bytes data) {
  // The record has an age after its GUID, where the id has the entry's time stamp.
  PdbReference reference{data.read<PdbId>(4), data.c_string(24)};
  std::memcpy(&reference.id[16], &entry.timestamp, sizeof entry.timestamp);
  return reference;
}

} // namespace

DebugDirectory DebugDirectory::read(const PeFile& pe) {
  DebugDirectory directory;
  const Bytes entries = pe.addresses().at(pe.directory(PeDirectory::debug), "debug directory");
  for (size_t index = 0; index < entries.count<DebugEntry>(); ++index) {
    const auto entry = entries.element<DebugEntry>(index);
    if (entry.rva == Rva{}) {
      continue;
    }
    directory.contents.push_back({entry.rva, entry.size});
    const auto data = [&] { return pe.addresses().at(RvaRange{entry.rva, entry.size}, "debug directory entry"); };
    if (entry.type == DebugEntry::code_view && data().starts_with("RSDS")) {
      const bool is_portable = entry.minor_version == DebugEntry::portable_minor_version;
      (is_portable ? directory.portable_pdb : directory.windows_pdb) = read_code_view(entry, data());
    } else if (entry.type == DebugEntry::embedded_pdb) {
      directory.embedded_pdb = data().as("embedded PDB");
    } else if (entry.type == DebugEntry::perf_map && data().starts_with("R2RM")) {
      directory.perf_map = {data().read<std::array<uint8_t, 16>>(4), data().read<uint32_t>(20), data().c_string(24)};
    }
  }
  return directory;
}

} // namespace r2rscope
