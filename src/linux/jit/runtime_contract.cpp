#include "linux/jit/runtime_contract.h"

#include "base/json.h"
#include "base/names.h"
#include "formats/elf/elf_file.h"
#include "linux/process/process_images.h"
#include "os/input_file.h"

#include <array>

namespace r2rscope {
namespace {

struct ContractDescriptor {
  std::array<char, 8> signature{};
  uint32_t flags = 0;
  uint32_t text_size = 0;
  uint64_t text = 0;
};

/// A single-file app has the runtime in its own program.
uint64_t find_descriptor(int process) {
  const std::string folder = concat("/proc/", process);
  const std::filesystem::path program = std::filesystem::read_symlink(folder + "/exe");
  for (const ProcessMapping& mapping : parse_mappings(InputFile::open(folder + "/maps").bytes().chars())) {
    if (mapping.pages.offset == 0 && (mapping.path.ends_with("/libcoreclr.so") || mapping.path == program)) {
      const InputFile file = InputFile::open(mapping.path);
      if (const std::optional<uint64_t> symbol = ElfFile(file.bytes()).find_export("DotNetRuntimeContractDescriptor")) {
        return mapping.start + *symbol;
      }
    }
  }
  fail(Problem::unsupported, "the runtime does not publish its layout");
}

} // namespace

RuntimeContract::RuntimeContract(int process, const ProcessMemory& memory) : memory_(memory) {
  constexpr uint32_t largest_text = 1U << 22;
  const auto descriptor = memory.read<ContractDescriptor>(find_descriptor(process));
  if (descriptor.signature != std::to_array("DNCCDAC") || descriptor.text_size > largest_text) {
    fail(Problem::damaged, "the runtime's description of its layout is damaged");
  }
  numbers_ = read_json_numbers(Bytes(memory.read(descriptor.text, descriptor.text_size)).chars());
  offset("AsyncMethodData", "Flags");
}

uint64_t RuntimeContract::offset(std::string_view type, std::string_view field) const {
  const auto found = numbers_.find(concat("/types/", type, '/', field));
  if (found == numbers_.end()) {
    fail(Problem::unsupported, "the runtime does not publish ", type, '.', field);
  }
  return found->second;
}

/// The async data follows the descriptor of the method's kind, and its optional slots.
bool RuntimeContract::is_async_variant(uint64_t method) const {
  constexpr auto kinds =
      std::to_array<std::string_view>({"MethodDesc", "FCallMethodDesc", "PInvokeMethodDesc", "EEImplMethodDesc",
                                       "ArrayMethodDesc", "InstantiatedMethodDesc"});
  constexpr auto slots =
      std::to_array<NamedValue>({{0x08, "NonVtableSlot"}, {0x10, "MethodImpl"}, {0x20, "NativeCodeSlot"}});
  constexpr unsigned kind_mask = 0x07;
  constexpr unsigned has_async_data = 0x40;
  constexpr unsigned is_variant = 0x04;
  const auto flags = memory_.read<uint16_t>(method + offset("MethodDesc", "Flags"));
  if ((flags & has_async_data) == 0 || (flags & kind_mask) >= kinds.size()) {
    return false;
  }
  uint64_t data = method + offset(kinds.at(flags & kind_mask), "!");
  for (const auto& [flag, type] : slots) {
    data += (flags & flag) != 0 ? offset(type, "!") : 0;
  }
  return (memory_.read<uint32_t>(data + offset("AsyncMethodData", "Flags")) & is_variant) != 0;
}

} // namespace r2rscope
