#include "linux/jit/runtime_settings.h"

#include "base/writers.h"
#include "linux/jit/tracee.h"
#include "os/input_file.h"
#include "os/process_memory.h"

#include <algorithm>
#include <re2/re2.h>
#include <set>

namespace r2rscope {
namespace {

#ifdef __aarch64__
constexpr auto stack_pointer = &user_regs_struct::sp;
#else
constexpr auto stack_pointer = &user_regs_struct::rsp;
#endif

constexpr uint64_t word_size = sizeof(uint64_t);
constexpr size_t longest_variable = size_t{1} << 17;

/// The runtime keeps a copy of the environment, which is all that managed code sees. Only its letters can be changed
/// safely from outside. So a variable of the program's that ours replaces has this first letter meanwhile,
constexpr char disguise = '?';
/// and ours end up with this one, for which managed code passes a variable over.
constexpr char nameless = '=';

/// The starts and ends of the memory that malloc may be using. The C library's usual heap comes first.
std::vector<std::pair<uint64_t, uint64_t>> heaps_of(int process) {
  static const RE2 line(R"((?m)^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?$)");
  const InputFile maps = InputFile::open(concat("/proc/", process, "/maps"));
  re2::StringPiece rest(maps.bytes().chars());
  std::vector<std::pair<uint64_t, uint64_t>> heaps;
  for (uint64_t start = 0, end = 0; RE2::FindAndConsume(&rest, line, RE2::Hex(&start), RE2::Hex(&end));) {
    heaps.emplace_back(start, end);
  }
  return heaps;
}

} // namespace

LentSettings::LentSettings(int process, std::span<const Setting> settings) : process_(process) {
  constexpr uint64_t stack_alignment = 16;
  const ProcessMemory memory(process, ProcessMemory::Access::write);
  user_regs_struct registers = registers_of(process);
  uint64_t top = registers.*stack_pointer;
  InitialStack stack(memory, top);
  own_variables_ = stack.variables;

  const auto lend = [&](const std::string& variable, char final_letter) {
    lent_.emplace_back(variable + '\0', final_letter);
    memory.write(top -= lent_.back().first.size(), lent_.back().first);
    return top;
  };
  for (const auto& [name, value] : settings) {
    const std::string start = name + '=';
    // The program's own keep their places, so that another thread can read them while they are put back.
    const auto own = std::find_if(stack.variables.begin(), stack.variables.end() - 1, [&](uint64_t variable) {
      return Bytes(memory.read_some(variable, start.size())).chars() == start;
    });
    if (*own != 0) {
      *own = lend(disguise + std::string(Bytes(memory.read_some(*own, longest_variable)).c_string(1)), name.front());
    }
    stack.variables.back() = lend(start + value, nameless);
    stack.variables.push_back(0);
  }

  const ByteWriter lists = stack.encode();
  top = (top - lists.size()) & ~(stack_alignment - 1);
  memory.write(top, lists.chars());
  variables_address_ = top + (stack.arguments.size() * word_size);
  registers.*stack_pointer = top;
  set_registers(process, registers);
}

void LentSettings::take_back() const {
  ByteWriter pointers;
  std::ranges::for_each(own_variables_, [&](uint64_t word) { pointers.write(word); });
  ProcessMemory(process_, ProcessMemory::Access::write).write(variables_address_, pointers.chars());
  take_back_from_runtime();
}

void LentSettings::take_back_from_runtime() const {
  constexpr uint64_t piece_size = uint64_t{1} << 22;
  const ProcessMemory memory(process_, ProcessMemory::Access::write);
  std::set<std::string_view> changed;
  for (const auto& [start, end] : heaps_of(process_)) {
    for (uint64_t at = start; at < end && changed.size() < lent_.size(); at += piece_size) {
      const std::vector<uint8_t> piece = memory.read_some(at, std::min(end - at, piece_size + longest_variable));
      const std::string_view text = Bytes(piece).chars();
      for (const auto& [variable, final_letter] : lent_) {
        for (size_t found = text.find(variable); found != std::string_view::npos;
             found = text.find(variable, found + 1)) {
          memory.write(at + found, {&final_letter, 1});
          changed.insert(variable);
        }
      }
    }
  }
}

} // namespace r2rscope
