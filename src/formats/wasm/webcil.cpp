#include "formats/wasm/webcil.h"

#include "base/readers.h"
#include "formats/wasm/module.h"

namespace r2rscope {
namespace {

constexpr std::string_view webcil_signature = "WbIL";

struct WebcilHeader {
  uint32_t signature;
  uint16_t major;
  uint16_t minor;
  uint16_t section_count;
  /// Counting from 1.
  uint16_t relocation_section;
  RvaRange cli;
  RvaRange debug;
};

struct WebcilSection {
  uint32_t virtual_size;
  Rva rva;
  uint32_t file_size;
  uint32_t file_offset;
};

/// Its segments are passive: the first holds the size of the second. Empty in any other module.
Bytes payload_of(const WasmModule& module) {
  constexpr uint8_t passive = 1;
  ByteReader reader(module.section(WasmSectionId::data));
  for (uint64_t count = reader.at_end() ? 0 : reader.leb128(); count > 0 && reader.byte() == passive; --count) {
    if (const Bytes segment = reader.take(reader.leb128()); segment.starts_with(webcil_signature)) {
      return segment;
    }
  }
  return {};
}

Webcil read_webcil(Bytes payload) {
  ByteReader reader(payload.as("Webcil header"));
  const auto header = reader.read<WebcilHeader>();
  if (header.major > 1) {
    throw reader.bytes().error(Problem::newer_version, 0, concat("has the unknown version ", header.major));
  }
  reader.take(header.major == 1 ? sizeof(uint32_t) : 0); // Where the loader puts its functions in the table.
  Webcil webcil{.payload = payload, .cli = header.cli, .debug = header.debug};
  for (uint32_t number = 1; number <= header.section_count; ++number) {
    const auto section = reader.read<WebcilSection>();
    const Bytes bytes = payload.clip(section.file_offset, std::min(section.file_size, section.virtual_size));
    webcil.segments.push_back({"webcil", {section.rva, section.virtual_size}, bytes});
    webcil.relocations = number == header.relocation_section ? bytes : webcil.relocations;
  }
  webcil.headers = payload.slice(0, reader.position());
  return webcil;
}

} // namespace

std::optional<Webcil> Webcil::find(Bytes file) {
  if (!WasmModule::has_signature(file)) {
    return file.starts_with(webcil_signature) ? std::optional(read_webcil(file)) : std::nullopt;
  }
  const WasmModule module(file);
  const Bytes payload = payload_of(module);
  if (payload.empty()) {
    return std::nullopt;
  }
  Webcil webcil = read_webcil(payload);
  if (const Bytes code = module.section(WasmSectionId::code); !code.empty()) {
    const Bytes mapped =
        file.clip(0, std::min<uint64_t>(code.file_offset() - file.file_offset() + code.size(), INT32_MAX));
    webcil.segments.push_back({"code", {wasm_file_rva, static_cast<uint32_t>(mapped.size())}, mapped});
  }
  return webcil;
}

} // namespace r2rscope
