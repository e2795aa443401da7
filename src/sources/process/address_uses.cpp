#include "sources/process/address_uses.h"

#include "arch/process_address.h"
#include "base/readers.h"

namespace r2rscope {
namespace {

bool is_transfer(const InstructionForm& form) { return form.flow == Flow::call || form.flow == Flow::jump; }

void find_next_transfer(const Disassembler& code, std::span<const Instruction> from, AddressUse& use) {
  // Arguments are set up in between.
  constexpr size_t reach = 32;
  RegisterSet loaded = code.form(from.front()).writes;
  for (const Instruction& next : from.first(std::min(reach, from.size())).subspan(1)) {
    const InstructionForm& form = code.form(next);
    if (form.flow != Flow::next) {
      use.next_transfer = is_transfer(form) ? std::optional(raw(next.rva)) : std::nullopt;
      use.is_for_transfer = is_transfer(form) && loaded != 0 && form.reads == loaded && form.memory_offset == 0;
      return;
    }
    loaded &= ~form.writes;
  }
}

} // namespace

AddressUseFinder::AddressUseFinder(const Target& target)
    : code_(target.architecture->instructions().make_disassembler(nowhere_, {})) {}

std::vector<AddressUse> AddressUseFinder::find(const CollectedBody& body) {
  code_->decode(std::array{CodeRange{Rva{}, Bytes(body.code.code)}});
  const std::span<const Instruction> instructions = code_->instructions();
  std::vector<AddressUse> uses;
  for (size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    AddressUse use{raw(instruction.rva)};
    if (instruction.use != TargetUse::none &&
        raw(instruction.target) >= body.code.code.size() + body.code.data.size()) {
      use.address = body.address + static_cast<uint64_t>(sign_extend(raw(instruction.target), 32));
      use.is_transfer = is_transfer(code_->form(instruction));
      use.is_access = instruction.use == TargetUse::memory;
    } else if (const Immediate* constant = code_->immediate(instruction);
               constant != nullptr && could_be_process_address(constant->value)) {
      use.address = constant->value;
    } else {
      continue;
    }
    if (!use.is_transfer) {
      find_next_transfer(*code_, instructions.subspan(index), use);
    }
    uses.push_back(use);
  }
  return uses;
}

} // namespace r2rscope
