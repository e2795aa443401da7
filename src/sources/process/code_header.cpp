#include "sources/process/code_header.h"

namespace r2rscope {

std::optional<CodeHeader> CodeHeader::read(const MemoryReader& memory, uint64_t address,
                                           const ArchitectureTraits& traits, uint32_t function_limit,
                                           const Contract* runtime) {
  constexpr size_t longest = 256;
  const size_t word = traits.pointer_size;
  const auto offset = [&](std::string_view field, uint64_t otherwise) {
    const std::string name = concat("RealCodeHeader.", field);
    return runtime != nullptr && runtime->has(name) ? runtime->offset(name) : otherwise;
  };
  const uint64_t count_offset = offset("NumUnwindInfos", 4 * word);
  const uint64_t functions_offset = offset("UnwindInfos", count_offset + sizeof(uint32_t));
  const std::vector<uint8_t> stored = memory(address, std::min(functions_offset, longest));
  const Bytes fields(stored, "code header");
  const uint32_t count = fields.contains(count_offset, sizeof(uint32_t)) ? fields.read<uint32_t>(count_offset) : 0;
  if (count == 0 || count > function_limit) {
    return std::nullopt;
  }
  const auto pointer = [&](std::string_view field, size_t index) -> uint64_t {
    const uint64_t at = offset(field, index * word);
    return word == sizeof(uint64_t) ? fields.read<uint64_t>(at) : fields.read<uint32_t>(at);
  };
  const size_t size = size_t{count} * traits.function_entry_size;
  CodeHeader header{pointer("DebugInfo", 0), pointer("EHInfo", 1), pointer("GCInfo", 2), pointer("MethodDesc", 3),
                    memory(address + functions_offset, size)};
  return header.functions.size() == size ? std::optional(std::move(header)) : std::nullopt;
}

} // namespace r2rscope
