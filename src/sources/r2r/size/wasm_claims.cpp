#include "sources/r2r/size/wasm_claims.h"

#include "formats/wasm/module.h"
#include "formats/wasm/webcil.h"

#include <algorithm>
#include <ranges>

namespace r2rscope {
namespace {

void claim_wasm_sections(Ledger& ledger, Bytes payload) {
  const Bytes file = ledger.file();
  const WasmModule module(file);
  const auto offset_of = [&](Bytes bytes) { return static_cast<size_t>(bytes.data() - file.data()); };
  ledger.claim(Part::headers, file.slice(0, offset_of(module.sections().front().whole)));
  for (const WasmModule::Section& section : module.sections()) {
    if (section.id == WasmSectionId::code) {
      const std::vector<Bytes> functions = module.functions();
      ledger.claim(Part::headers,
                   section.whole.clip(0, functions.empty() ? SIZE_MAX
                                                           : offset_of(functions.front()) - offset_of(section.whole)));
    } else if (section.id == WasmSectionId::data) {
      ledger.claim(Part::headers, section.whole.clip(0, offset_of(payload) - offset_of(section.whole)));
    } else {
      const bool has_names = section.id == WasmSectionId::exports || section.id == WasmSectionId::custom;
      ledger.claim(has_names ? Part::symbols : Part::headers, section.whole);
    }
  }
}

/// Webcil has no directory for them. They are a tree of three levels whose leaves give their data's address and size.
uint32_t end_of_resources(Bytes tree, Rva rva, uint32_t directory, unsigned depth, size_t& budget) {
  constexpr uint32_t is_directory = 0x8000'0000;
  constexpr uint32_t header_size = 16;
  uint32_t end = 0;
  const uint32_t count = uint32_t{tree.read<uint16_t>(directory + 12)} + tree.read<uint16_t>(directory + 14);
  for (uint32_t index = 0; index < count && budget > 0; ++index, --budget) {
    const auto child = tree.read<uint32_t>(uint64_t{directory} + header_size + (uint64_t{index} * 8) + 4);
    if ((child & is_directory) != 0 && depth < 2) {
      end = std::max(end, end_of_resources(tree, rva, child & ~is_directory, depth + 1, budget));
    } else if (depth == 2) {
      end = std::max({end, child + header_size, tree.read<RvaRange>(child).end() - rva});
    }
  }
  return end;
}

/// The SDK's converter copies sections with the fill that aligned them in the PE file.
void claim_fill_after(Ledger& ledger, Bytes section, const Webcil& webcil) {
  constexpr size_t file_alignment = 512;
  const Bytes payload = webcil.payload;
  const Bytes fill = payload.clip(section.file_offset() + section.size() - payload.file_offset(),
                                  align_up(section.size(), file_alignment) - section.size());
  const bool holds_section = std::ranges::any_of(webcil.segments, [&](const AddressMap::Segment& each) {
    return each.bytes.file_offset() - fill.file_offset() < fill.size();
  });
  if (!holds_section && std::ranges::all_of(fill.span(), [](uint8_t byte) { return byte == 0; })) {
    ledger.claim(Part::padding, fill);
  }
}

} // namespace

void claim_webcil_envelope(Ledger& ledger) {
  const std::optional<Webcil> webcil = Webcil::find(ledger.file());
  if (!webcil) {
    return;
  }
  ledger.claim(Part::relocations, webcil->relocations);
  if (WasmModule::has_signature(ledger.file())) {
    claim_wasm_sections(ledger, webcil->payload);
  }
  for (const AddressMap::Segment& segment : webcil->segments | std::views::take(4)) {
    claim_fill_after(ledger, segment.bytes, *webcil);
    // Win32 resources start a section, if there are any.
    succeeds([&] {
      size_t budget = segment.bytes.size();
      if (segment.bytes.read<uint32_t>(0) == 0) {
        ledger.claim(Part::resources,
                     segment.bytes.slice(0, end_of_resources(segment.bytes, segment.range.rva, 0, 0, budget)));
      }
    });
  }
}

void claim_wasm_thunks(const R2rImage& image, Ledger& ledger) {
  // Until it is bound, a cell points at the number of a thunk in the table, and its own address.
  constexpr uint32_t entry_point_size = 8;
  for (const ImportSection& section : image.imports().sections()) {
    const Bytes cells = image.addresses().at(section.stored.cells, "import cells");
    for (size_t cell = 0; cell < cells.count<Rva>(); ++cell) {
      if (const auto stored = cells.element<Rva>(cell); stored != Rva{}) {
        ledger.claim(Part::thunks, image.addresses().find(stored).clip(0, entry_point_size));
      }
    }
  }
  claim_other_wasm_functions(ledger);
}

void claim_other_wasm_functions(Ledger& ledger) {
  if (WasmModule::has_signature(ledger.file())) {
    ledger.claim(Part::thunks, WasmModule(ledger.file()).section(WasmSectionId::code));
  }
}

} // namespace r2rscope
