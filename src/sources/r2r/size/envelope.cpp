#include "sources/r2r/size/envelope.h"

#include "formats/elf/elf_file.h"
#include "formats/macho/macho_file.h"
#include "formats/pe/debug_directory.h"
#include "formats/pe/export_directory.h"
#include "formats/pe/pe_file.h"
#include "formats/r2r/header.h"
#include "sources/r2r/image_header.h"
#include "sources/r2r/size/wasm_claims.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace r2rscope {
namespace {

void claim_r2r_header(Ledger& ledger, const AddressMap& addresses, std::optional<Rva> rva) {
  if (rva) {
    const ByteReader reader(addresses.at(*rva, "ReadyToRun header"), r2r_signature.size() + sizeof(Version));
    const size_t sections = SectionTable::read(reader).sections.size();
    ledger.claim(Part::headers, reader.bytes().slice(0, reader.position() + 8 + (sections * sizeof(SectionEntry))));
  }
}

/// This directory alone holds a file offset.
void claim_certificates(Ledger& ledger, const PeFile& pe) {
  const RvaRange range = pe.directory(PeDirectory::certificates);
  if (range.size > 0) {
    ledger.claim(Part::signature, ledger.file().as("certificate table").slice(raw(range.rva), range.size));
  }
}

/// crossgen2 leaves the tables and names out of the directory's size.
void claim_exports(Ledger& ledger, const PeFile& pe) {
  constexpr size_t longest_name = 1024;
  const auto claim = [&](Rva rva, uint64_t size) {
    ledger.claim(Part::headers, size == 0 ? Bytes() : pe.addresses().at(rva, "PE export table").slice(0, size));
  };
  const auto claim_name = [&](Rva rva) {
    claim(rva, pe.addresses().find(rva).clip(0, longest_name).c_string().size() + 1);
  };
  const RvaRange range = pe.directory(PeDirectory::exports);
  if (range.size == 0) {
    return;
  }
  claim(range.rva, range.size);
  const auto exports = pe.addresses().at(range.rva, "PE export table").read<ExportDirectory>(0);
  claim(exports.addresses, uint64_t{exports.address_count} * sizeof(Rva));
  claim(exports.names, uint64_t{exports.name_count} * sizeof(Rva));
  claim(exports.ordinals, uint64_t{exports.name_count} * sizeof(uint16_t));
  for (uint32_t index = 0; index < exports.name_count; ++index) {
    claim_name(pe.addresses().find(exports.names).element<Rva>(index));
  }
  if (exports.file_name != Rva{}) {
    claim_name(exports.file_name);
  }
}

void claim_pe(Ledger& ledger, Diagnostics& diagnostics) {
  const PeFile pe(ledger.file());
  const auto claim = [&](Part part, RvaRange range, const char* structure) {
    diagnostics.attempt([&] { ledger.claim(part, pe.addresses().at(range, structure)); });
  };
  ledger.claim(Part::headers, pe.headers());
  diagnostics.attempt([&] { claim_exports(ledger, pe); });
  claim(Part::headers, pe.directory(PeDirectory::imports), "PE import table");
  claim(Part::headers, pe.directory(PeDirectory::import_addresses), "PE import addresses");
  claim(Part::headers, pe.directory(PeDirectory::cli), "CLI header");
  claim(Part::resources, pe.directory(PeDirectory::resources), "Win32 resources");
  claim(Part::relocations, pe.directory(PeDirectory::relocations), "PE base relocations");
  claim(Part::symbols, pe.directory(PeDirectory::debug), "debug directory");
  diagnostics.attempt([&] {
    for (const RvaRange range : DebugDirectory::read(pe).contents) {
      claim(Part::symbols, range, "debug directory entry");
    }
  });
  diagnostics.attempt([&] { claim_certificates(ledger, pe); });
  // An IL-only file starts with a jump through its one import.
  if (const Bytes stub = pe.addresses().find(pe.entry_point()); stub.starts_with("\xff\x25")) {
    ledger.claim(Part::thunks, stub.clip(0, 6));
  }
  if (const std::optional<CliHeader> cli = pe.cli_header()) {
    claim(Part::metadata, cli->metadata, "metadata");
    claim(Part::resources, cli->resources, "managed resources");
    claim(Part::signature, cli->strong_name, "strong name");
    claim(Part::headers, cli->native_header, "ReadyToRun header");
  }
  claim_r2r_header(ledger, pe.addresses(), pe.find_export(composite_header_export));
}

Part part_of_link_data(MachOFile::LinkData::Kind kind) {
  switch (kind) {
  case MachOFile::LinkData::Kind::fixups: return Part::relocations;
  case MachOFile::LinkData::Kind::signature: return Part::signature;
  case MachOFile::LinkData::Kind::symbols: break;
  }
  return Part::symbols;
}

void claim_macho(Ledger& ledger) {
  const MachOFile macho(ledger.file());
  ledger.claim(Part::headers, macho.headers());
  for (const MachOFile::LinkData& data : macho.link_data()) {
    ledger.claim(part_of_link_data(data.kind), data.bytes);
  }
  claim_r2r_header(ledger, macho.addresses(), macho.find_symbol(composite_header_export));
  // crossgen2 also writes what a PE file's directories would point to.
  for (const auto& [part, symbol] : {std::pair(Part::resources, "____Win32Resources"),
                                     {Part::headers, "__CompositeCorHeader_"},
                                     {Part::symbols, "__DebugDirectory_Composite"}}) {
    ledger.claim(part, macho.addresses().at(macho.symbol_extent(symbol), symbol));
  }
}

} // namespace

void claim_envelope(Ledger& ledger, Diagnostics& diagnostics) {
  diagnostics.attempt(
      [&] { MachOFile::has_signature(ledger.file()) ? claim_macho(ledger) : claim_pe(ledger, diagnostics); });
  diagnostics.attempt([&] { claim_webcil_envelope(ledger); });
}

void claim_host(Ledger& ledger, uint64_t contents) {
  const Bytes file = ledger.file();
  uint64_t end = 0;
  if (PeFile::has_signature(file)) {
    const PeFile pe(file);
    end = pe.expected_size();
    claim_certificates(ledger, pe);
  } else if (ElfFile::has_signature(file)) {
    end = ElfFile(file).expected_size();
  } else {
    const MachOFile macho(file);
    for (const MachOFile::LinkData& data : macho.link_data()) {
      if (data.kind == MachOFile::LinkData::Kind::signature) {
        ledger.claim(Part::signature, data.bytes);
      } else {
        end = std::max(end, data.bytes.file_offset() + data.bytes.size());
      }
    }
  }
  ledger.claim(Part::host, file.clip(0, std::min(end, contents)));
}

} // namespace r2rscope
