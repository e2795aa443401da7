#include "sources/process/stubs.h"

#include "sources/process/helpers.h"

namespace r2rscope {
namespace {

/// By StubKind.
constexpr auto stub_names = std::to_array<std::string_view>(
    {"", "jump stub", "dynamic helper", "precode", "precode", "dispatch stub", "resolve stub", "lookup stub",
     "vtable stub", "call-counting stub", "stub", "shuffle thunk"});

uint64_t precode_descriptor(const Contract& runtime) {
  return runtime.global("PlatformMetadata") + runtime.offset("PlatformMetadata.PrecodeMachineDescriptor");
}

/// Each page of precodes is followed by one with their data, at the same offsets.
uint32_t precode_page_size(const Contract& runtime) {
  return runtime.read<uint32_t>(precode_descriptor(runtime), "PrecodeMachineDescriptor.StubCodePageSize");
}

/// `kind` is `Fixup` or `Stub`.
bool is_precode(const Contract& runtime, uint64_t address, std::string_view kind, std::string_view size_field) {
  const uint64_t descriptor = precode_descriptor(runtime);
  const auto size = runtime.read<uint8_t>(descriptor, size_field);
  const auto pattern = [&](std::string_view part) {
    return runtime.memory().read(descriptor + runtime.offset(concat("PrecodeMachineDescriptor.", kind, part)), size);
  };
  const std::vector<uint8_t> code = runtime.memory().read_some(address, size);
  const std::vector<uint8_t> expected = pattern("Bytes");
  const std::vector<uint8_t> ignored = pattern("IgnoredBytes");
  for (size_t index = 0; index < code.size(); ++index) {
    if (ignored[index] == 0 && code[index] != expected[index]) {
      return false;
    }
  }
  return code.size() == size;
}

bool is_fixup_precode(const Contract& runtime, uint64_t address) {
  return is_precode(runtime, address, "Fixup", "PrecodeMachineDescriptor.FixupStubPrecodeSize");
}

bool is_among_stubs(const Contract& runtime, uint64_t address) {
  return code_section_at(runtime, address).value_or(CodeSection{}).holds_stubs;
}

} // namespace

StubKind stub_kind_of(const Contract& runtime, uint64_t address) {
  const CodeSection section = code_section_at(runtime, address).value_or(CodeSection{});
  const CodeBlock block = code_block_before(runtime, address).value_or(CodeBlock{});
  if (!section.holds_stubs && !block.is_stubs) {
    return StubKind::none;
  }
  uint64_t kind = section.holds_stubs ? section.stub_kind : block.header;
  // .NET 10, which gives no kind for a list, leaves the number 2 unused.
  if (kind > 2 && !runtime.has("CodeRangeMapRangeList.RangeListType")) {
    --kind;
  }
  return kind > 0 && kind < stub_names.size() ? static_cast<StubKind>(kind) : StubKind::other;
}

std::string stub_kind_at(const Contract& runtime, uint64_t address) {
  if (code_section_at(runtime, address)) {
    return std::string(stub_names.at(static_cast<size_t>(stub_kind_of(runtime, address))));
  }
  // The write barrier runs from a copy that is in no section, and in no file.
  constexpr uint64_t longest_barrier = 0x200;
  for (const auto& [start, name] : published_helpers(runtime)) {
    if (name == "JIT_WriteBarrier" && address - start < longest_barrier) {
      return "write barrier";
    }
  }
  return {};
}

std::optional<uint64_t> method_of_precode(const Contract& runtime, uint64_t address) {
  if (!is_among_stubs(runtime, address)) {
    return std::nullopt;
  }
  const uint64_t data = address + precode_page_size(runtime);
  if (is_fixup_precode(runtime, address)) {
    return runtime.pointer(data, "FixupPrecodeData.MethodDesc");
  }
  if (is_precode(runtime, address, "Stub", "PrecodeMachineDescriptor.StubPrecodeSize")) {
    return runtime.pointer(data, "StubPrecodeData.SecretParam");
  }
  return std::nullopt;
}

std::optional<uint64_t> method_of_precode_cell(const Contract& runtime, uint64_t cell) {
  const uint64_t code = cell - precode_page_size(runtime);
  return is_among_stubs(runtime, cell) && is_fixup_precode(runtime, code) ? method_of_precode(runtime, code)
                                                                          : std::nullopt;
}

} // namespace r2rscope
