#include "jit/runtime_settings.h"

#include "base/descriptor.h"
#include "base/diagnostics.h"
#include "base/input_file.h"
#include "base/writers.h"
#include "jit/process_memory.h"
#include "native/elf_file.h"

#include <algorithm>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

namespace r2rscope {
namespace {

#ifdef __aarch64__
constexpr auto stack_pointer = &user_regs_struct::sp;
#else
constexpr auto stack_pointer = &user_regs_struct::rsp;
#endif

constexpr uint64_t word_size = sizeof(uint64_t);

void move_registers(int process, decltype(PTRACE_GETREGSET) direction, user_regs_struct& registers) {
  iovec buffer{&registers, sizeof registers};
  if (::ptrace(direction, process, NT_PRSTATUS, &buffer) != 0) {
    fail_system_call(Problem::input, "cannot set the runtime up");
  }
}

/// What a new program finds at its stack pointer (the System V ABI's "Initial Stack and Register State").
struct InitialStack {
  /// The count comes first. Each list has its terminator.
  std::vector<uint64_t> arguments;
  std::vector<uint64_t> variables;
  std::vector<uint64_t> auxiliary;

  InitialStack(const ProcessMemory& memory, uint64_t address) {
    const auto next = [&] { return memory.read<uint64_t>(std::exchange(address, address + word_size)); };
    arguments.push_back(next());
    for (std::vector<uint64_t>* list : {&arguments, &variables}) {
      while (list->emplace_back(next()) != 0) {
      }
    }
    for (uint64_t kind = 1; kind != AT_NULL; auxiliary.push_back(next())) {
      kind = auxiliary.emplace_back(next());
    }
  }

  ByteWriter encode() const {
    ByteWriter bytes;
    for (const std::vector<uint64_t>* list : {&arguments, &variables, &auxiliary}) {
      std::ranges::for_each(*list, [&](uint64_t word) { bytes.write(word); });
    }
    return bytes;
  }
};

} // namespace

bool is_dotnet_host(int process) {
  bool is_host = false;
  Diagnostics().attempt([&] {
    const InputFile program = InputFile::open(concat("/proc/", process, "/exe"));
    const auto mentions = [&](std::string_view name) {
      return program.bytes().chars().find(name) != std::string::npos;
    };
    is_host =
        ElfFile(program.bytes()).word_size() == word_size && (mentions("hostfxr_") || mentions("coreclr_initialize"));
  });
  return is_host;
}

LentSettings::LentSettings(int process, std::span<const Setting> settings) : process_(process) {
  constexpr uint64_t stack_alignment = 16;
  const ProcessMemory memory(process, ProcessMemory::Access::write);
  user_regs_struct registers{};
  move_registers(process, PTRACE_GETREGSET, registers);
  uint64_t top = registers.*stack_pointer;
  InitialStack stack(memory, top);
  own_variables_ = stack.variables;

  for (const auto& [name, value] : settings) {
    const std::string start = name + '=';
    const std::string text = start + value + '\0';
    memory.write(top -= text.size(), text);
    // The program's own keep their places, so that another thread can read them while they are put back.
    const auto own = std::find_if(stack.variables.begin(), stack.variables.end() - 1, [&](uint64_t variable) {
      return Bytes(memory.read_some(variable, start.size())).chars() == start;
    });
    if (std::exchange(*own, top) == 0) {
      stack.variables.push_back(0);
    }
  }

  const ByteWriter lists = stack.encode();
  top = (top - lists.size()) & ~(stack_alignment - 1);
  memory.write(top, lists.chars());
  variables_address_ = top + (stack.arguments.size() * word_size);
  registers.*stack_pointer = top;
  move_registers(process, PTRACE_SETREGSET, registers);
}

void LentSettings::take_back() const {
  ByteWriter pointers;
  std::ranges::for_each(own_variables_, [&](uint64_t word) { pointers.write(word); });
  ProcessMemory(process_, ProcessMemory::Access::write).write(variables_address_, pointers.chars());
}

} // namespace r2rscope
