#include "linux/process/code_header.h"

namespace r2rscope {

std::optional<CodeHeader> CodeHeader::read(const MemoryReader& memory, uint64_t address,
                                           const ArchitectureTraits& traits, uint32_t function_limit) {
  const size_t word = traits.pointer_size;
  const size_t count_offset = 4 * word;
  const std::vector<uint8_t> stored = memory(address, count_offset + sizeof(uint32_t));
  const Bytes fields(stored);
  const uint32_t count = fields.contains(count_offset, sizeof(uint32_t)) ? fields.read<uint32_t>(count_offset) : 0;
  if (count == 0 || count > function_limit) {
    return std::nullopt;
  }
  const auto pointer = [&](size_t index) -> uint64_t {
    return word == sizeof(uint64_t) ? fields.element<uint64_t>(index) : fields.element<uint32_t>(index);
  };
  const size_t size = size_t{count} * traits.function_entry_size;
  CodeHeader header{pointer(0), pointer(1), pointer(2), pointer(3), memory(address + stored.size(), size)};
  return header.functions.size() == size ? std::optional(std::move(header)) : std::nullopt;
}

} // namespace r2rscope
