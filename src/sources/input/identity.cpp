#include "sources/input/identity.h"

#include "arch/wasm/wasm.h"
#include "formats/capture/capture.h"
#include "formats/elf/elf_file.h"
#include "formats/macho/macho_file.h"
#include "formats/metadata/assembly.h"
#include "formats/mibc/mibc.h"
#include "formats/pe/pe_file.h"
#include "formats/wasm/module.h"
#include "formats/wasm/webcil.h"
#include "formats/zip/zip_directory.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace r2rscope {
namespace {

struct Magic {
  std::string_view bytes;
  FileKind kind;
  std::string_view description;
  std::string_view advice;
};

/// A file of its own, or since .NET 9 a section of a shared library (AssemblyStores.md in .NET for Android).
constexpr Magic assembly_store{"XABA", FileKind::assembly_store, "an Android assembly store",
                               "r2rscope does not read that, so name the assemblies below the project's obj folder"};

constexpr auto magics = std::to_array<Magic>({
    assembly_store,
    {"\177ELF", FileKind::native, "a native ELF file"},
    {"\xce\xfa\xed\xfe", FileKind::native, "a native Mach-O file"},
    {"!<arch>\n", FileKind::native, "a native static library"},
    {"BSJB", FileKind::pdb, "a portable PDB",
     "name the .dll that it belongs to, which finds it beside itself or by --pdb"},
    {"Microsoft C/C++ MSF", FileKind::pdb, "a Windows PDB",
     "name the .dll that it belongs to, and for source lines build with -p:DebugType=portable"},
});

Identity identify_image(const AddressMap& addresses, uint16_t machine, Rva header_rva, RvaRange metadata,
                        Diagnostics& diagnostics) {
  ImageHeader header = ImageHeader::read(addresses, machine, header_rva);
  header.metadata = header.is_composite() ? RvaRange{} : metadata;
  const Bytes stored = addresses.at(header_rva, "ReadyToRun header");
  if (!is_known(header.version)) {
    diagnostics.add(
        stored.error(Problem::newer_version, r2r_signature.size(),
                     concat("version ", header.version, " is newer than ", newest_known_version(),
                            ", the newest that r2rscope knows; it is read as that, and may be read wrongly")));
  }
  std::string_view description = header.is_composite() ? "a ReadyToRun composite" : "a ReadyToRun image";
  if (header.table.find(SectionId::owner_composite)) {
    description = "a ReadyToRun component";
  }
  return {.kind = FileKind::ready_to_run, .description = description, .header = std::move(header)};
}

Identity mibc_identity() {
  return {FileKind::mibc, "a MIBC profile", "`dump` shows it, and `methods IMAGE --mibc` compares it with an image"};
}

Identity identify_zip(Bytes file) {
  if (ZipDirectory::first_name(file).ends_with(".mibc.dll")) {
    return mibc_identity();
  }
  return {FileKind::archive, "a zip archive"};
}

Identity identify_il(const PeFile& pe, const CliHeader& cli) {
  if ((cli.flags & CliHeader::il_only) == 0) {
    return {FileKind::native, "a mixed-mode (C++/CLI) assembly"};
  }
  const Assembly assembly(pe.addresses().at(cli.metadata, "metadata"));
  if (Mibc::is_mibc(assembly)) {
    return mibc_identity();
  }
  if (assembly.has_attribute(make_token(Table::assembly, 1),
                             "System.Runtime.CompilerServices.ReferenceAssemblyAttribute")) {
    return {FileKind::reference_assembly, "a reference assembly",
            "it has no code, so use the assembly of that name that the app or the runtime ships"};
  }
  if (assembly.metadata().rows(Table::method_def) == 0 && assembly.metadata().rows(Table::exported_type) > 0) {
    return {FileKind::il_only, "an assembly without code",
            "it only forwards its types to others; in the framework, try System.Private.CoreLib"};
  }
  if (std::ranges::all_of(std::views::iota(1U, assembly.metadata().rows(Table::method_def) + 1),
                          [&](uint32_t row) { return assembly.metadata().value(column::method_rva, row) == 0; })) {
    return {FileKind::il_only, "an assembly without code",
            "no method of it has a body, so there is nothing to compile"};
  }
  return {FileKind::il_only, "an IL-only assembly",
          "it has no native code until it is published with -p:PublishReadyToRun=true"};
}

/// Only a program can be a host, which spares libraries a search of all their bytes.
Identity identify_native(Bytes file, std::string_view description, bool is_native_aot, bool is_program) {
  if (is_native_aot) {
    return {FileKind::native_aot, "a NativeAOT binary", "it is ordinary native code, which objdump and debuggers read"};
  }
  const std::optional<uint64_t> manifest = is_program ? find_bundle_manifest(file) : std::nullopt;
  if (!manifest) {
    return {FileKind::native, description};
  }
  if (*manifest == 0) {
    return {FileKind::app_host, "a .NET app host",
            "it only starts the app, whose code is in the .dll of the same name beside it"};
  }
  return {
      .kind = FileKind::bundle, .description = "a single-file bundle", .bundle = read_bundle_manifest(file, *manifest)};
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
      return {FileKind::ngen, "an NGen image", "that is the older, fragile format, which r2rscope does not read"};
    }
    return identify_image(pe.addresses(), pe.machine(), cli->native_header.rva, cli->metadata, diagnostics);
  }
  if (const std::optional<Rva> exported = pe.find_export(composite_header_export)) {
    return identify_image(pe.addresses(), pe.machine(), *exported, {}, diagnostics);
  }
  return cli ? identify_il(pe, *cli)
             : identify_native(file, "a native PE file", pe.find_export("DotNetRuntimeDebugHeader").has_value(),
                               !pe.is_library());
}

/// Where NativeAOT lists its modules, outside Windows.
constexpr std::string_view native_aot_section = "__modules";

/// Apple's systems share one machine number, and only a Mach-O file tells them apart. Null for macOS.
const OperatingSystem* apple_system(uint32_t platform) {
  constexpr uint16_t mask = 0x4644;
  static constexpr auto systems = std::to_array<std::pair<uint32_t, OperatingSystem>>({{2, {"ios", mask}},
                                                                                       {3, {"tvos", mask}},
                                                                                       {6, {"maccatalyst", mask}},
                                                                                       {7, {"iossimulator", mask}},
                                                                                       {8, {"tvossimulator", mask}}});
  const auto* found = std::ranges::find(systems, platform, &std::pair<uint32_t, OperatingSystem>::first);
  return found != systems.end() ? &found->second : nullptr;
}

Identity identify_macho(Bytes file, Diagnostics& diagnostics) {
  const MachOFile macho(file);
  const std::optional<Rva> header =
      macho.has_section("__managedcode") ? macho.find_symbol(composite_header_export) : std::nullopt;
  if (header && macho.is_object()) {
    return {FileKind::native, "an unlinked Mach-O composite",
            "its addresses are not set until it is linked into a .dylib"};
  }
  if (header) {
    Identity image = identify_image(macho.addresses(), machine_of_macho_cpu(macho.cpu()), *header, {}, diagnostics);
    if (const OperatingSystem* system = apple_system(macho.platform()); system != nullptr && image.header) {
      image.header->target.os = system;
    }
    return image;
  }
  return identify_native(file, "a native Mach-O file", macho.has_section(native_aot_section), macho.is_program());
}

Identity identify_webcil(Bytes file, Diagnostics& diagnostics) {
  Identity identity = identify_pe(file, diagnostics);
  if (identity.header) {
    Target& target = identity.header->target;
    target = {wasm::target().architecture, wasm::target().os, target.features};
  }
  return identity;
}

} // namespace

std::string_view file_kind_code(FileKind kind) {
  switch (kind) {
  case FileKind::ready_to_run: return "r2r";
  case FileKind::capture: return "capture";
  case FileKind::il_only: return "il";
  case FileKind::reference_assembly: return "reference";
  case FileKind::ngen: return "ngen";
  case FileKind::bundle: return "bundle";
  case FileKind::archive: return "archive";
  case FileKind::assembly_store: return "assembly-store";
  case FileKind::app_host: return "apphost";
  case FileKind::native_aot: return "nativeaot";
  case FileKind::mibc: return "mibc";
  case FileKind::native: return "native";
  case FileKind::pdb:
  case FileKind::other: return "other";
  case FileKind::unreadable: break;
  }
  return "unreadable";
}

Identity identify(Bytes file, Diagnostics& diagnostics) {
  if (PeFile::has_signature(file)) {
    return identify_pe(file, diagnostics);
  }
  if (Capture::has_signature(file)) {
    return {.kind = FileKind::capture, .description = "a JIT capture"};
  }
  if (MachOFile::has_signature(file)) {
    return identify_macho(file, diagnostics);
  }
  if (ElfFile::has_signature(file)) {
    const ElfFile elf(file);
    if (elf.section("payload").starts_with(assembly_store.bytes)) {
      return {assembly_store.kind, assembly_store.description, assembly_store.advice};
    }
    return identify_native(file, "a native ELF file", elf.has_section(native_aot_section), elf.is_program());
  }
  if (ZipDirectory::has_signature(file)) {
    return identify_zip(file);
  }
  if (Webcil::find(file)) {
    return identify_webcil(file, diagnostics);
  }
  if (WasmModule::has_signature(file)) {
    return {FileKind::other, "a WebAssembly module"};
  }
  for (const Magic& magic : magics) {
    if (file.starts_with(magic.bytes)) {
      return {magic.kind, magic.description, magic.advice};
    }
  }
  return file.empty() ? Identity{FileKind::other, "empty", "copy or build it again"}
                      : Identity{FileKind::other, "not an executable"};
}

IlFile read_il_file(Bytes file) {
  const std::optional<ImageHeader> own = identify(file, Diagnostics::unreported()).header;
  return own ? IlFile{own->addresses, own->table.has_flag(header_flag::stripped_il)} : IlFile{PeFile(file).addresses()};
}

} // namespace r2rscope
