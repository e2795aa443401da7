#include "image/identity.h"

#include "metadata/assembly.h"
#include "pe/pe_file.h"

#include <array>
#include <utility>

namespace r2rscope {
namespace {

using namespace std::string_view_literals;

struct Magic {
  std::string_view bytes;
  FileKind kind;
  std::string_view description;
};

constexpr auto magics = std::to_array<Magic>({
    {"\177ELF", FileKind::native, "a native ELF file"},
    {"\xcf\xfa\xed\xfe", FileKind::native, "a native Mach-O file"},
    {"\xce\xfa\xed\xfe", FileKind::native, "a native Mach-O file"},
    {"!<arch>\n", FileKind::native, "a native static library"},
    {"\0asm"sv, FileKind::other, "a WebAssembly module"},
    {"BSJB", FileKind::other, "a portable PDB"},
    {"Microsoft C/C++ MSF", FileKind::other, "a Windows PDB"},
    {"PK\3\4", FileKind::other, "a zip archive"},
});

Identity identify_image(const PeFile& pe, Rva header_rva, RvaRange metadata, Diagnostics& diagnostics) {
  ImageHeader header = ImageHeader::read(pe.addresses(), pe.machine(), header_rva);
  header.metadata = header.is_composite() ? RvaRange{} : metadata;
  const Bytes stored = pe.addresses().at(header_rva, "ReadyToRun header");
  if (!is_known(header.version)) {
    diagnostics.add(
        stored.error(Problem::newer_version, r2r_signature.size(),
                     concat("version ", header.version, " is newer than ", newest_known_version(),
                            ", the newest that r2rscope knows; it is read as that, and may be read wrongly")));
  }
  std::string_view description = header.is_composite() ? "a ReadyToRun composite" : "a ReadyToRun image";
  if (header.table.find(SectionId::owner_composite)) {
    description = "a component of a ReadyToRun composite";
  }
  return {FileKind::ready_to_run, std::string(description), std::move(header)};
}

Identity identify_il(const PeFile& pe, const CliHeader& cli) {
  if ((cli.flags & CliHeader::il_only) == 0) {
    return {FileKind::native, "a mixed-mode (C++/CLI) assembly", {}};
  }
  const Assembly assembly(pe.addresses().at(cli.metadata, "metadata"));
  if (assembly.has_attribute(make_token(Table::assembly, 1),
                             "System.Runtime.CompilerServices.ReferenceAssemblyAttribute")) {
    return {FileKind::reference_assembly, "a reference assembly", {}};
  }
  return {FileKind::il_only, "an IL-only assembly", {}};
}

Identity identify_pe(Bytes file, Diagnostics& diagnostics) {
  const PeFile pe(file);
  if (file.size() < pe.expected_size()) {
    diagnostics.add(file.as("PE sections")
                        .error(Problem::damaged, file.size(),
                               concat("the file is cut short; it should have ", pe.expected_size(), " bytes")));
  }
  const std::optional<CliHeader> cli = pe.cli_header();
  if (cli && cli->native_header.size > 0) {
    if (pe.addresses().at(cli->native_header.rva, "native header").starts_with(ngen_signature)) {
      return {FileKind::ngen, "an NGen image", {}};
    }
    return identify_image(pe, cli->native_header.rva, cli->metadata, diagnostics);
  }
  if (const std::optional<Rva> exported = pe.find_export(composite_header_export)) {
    return identify_image(pe, *exported, {}, diagnostics);
  }
  return cli ? identify_il(pe, *cli) : Identity{FileKind::native, "a native PE file", {}};
}

} // namespace

std::string_view file_kind_code(FileKind kind) {
  switch (kind) {
  case FileKind::ready_to_run: return "r2r";
  case FileKind::il_only: return "il";
  case FileKind::reference_assembly: return "reference";
  case FileKind::ngen: return "ngen";
  case FileKind::native: return "native";
  case FileKind::other: return "other";
  case FileKind::unreadable: break;
  }
  return "unreadable";
}

Identity identify(Bytes file, Diagnostics& diagnostics) {
  if (PeFile::has_signature(file)) {
    return identify_pe(file, diagnostics);
  }
  for (const Magic& magic : magics) {
    if (file.starts_with(magic.bytes)) {
      return {magic.kind, std::string(magic.description), {}};
    }
  }
  return {FileKind::other, file.empty() ? "empty" : "not an executable", {}};
}

} // namespace r2rscope
