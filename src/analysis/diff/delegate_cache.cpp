#include "analysis/diff/delegate_cache.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace r2rscope {
namespace {

/// Every target returns a pointer in its first register.
constexpr RegisterSet result_register = 1;
/// Forgetting a spill only makes a moved field show as a difference.
constexpr size_t most_spills = 8;

/// The registers and stack slots that hold the fields' address.
struct Holders {
  using Slot = std::pair<Register, int32_t>;

  RegisterSet registers = 0;
  std::vector<Slot> slots;

  void keep_those_in(const Holders& other) {
    registers &= other.registers;
    std::erase_if(slots, [&](Slot slot) { return std::ranges::count(other.slots, slot) == 0; });
  }

  /// Returns whether the instruction uses the address.
  bool step(const InstructionForm& form) {
    const RegisterSet base = set_of(form.memory_base);
    const RegisterSet sources = form.reads & ~base;
    const bool is_through_address = (base & registers) != 0;
    const bool reads_only_address = sources != 0 && (sources & ~registers) == 0;
    const bool derives = base == 0 && form.data_size == 0 && reads_only_address && form.writes != 0;
    bool reloads = false;
    if (const Slot slot{form.memory_base, form.memory_offset}; base != 0 && !is_through_address) {
      if (form.writes != 0) {
        reloads = sources == 0 && form.data_size != 0 && std::ranges::count(slots, slot) > 0;
      } else {
        std::erase(slots, slot);
        if (reads_only_address && slots.size() < most_spills) {
          slots.push_back(slot);
        }
      }
    }
    registers = derives || reloads ? registers | form.writes : registers & ~form.writes;
    return is_through_address || derives;
  }
};

void join(std::optional<Holders>& known, const Holders& arriving) {
  if (known) {
    known->keep_those_in(arriving);
  } else {
    known = arriving;
  }
}

} // namespace

std::vector<bool> find_delegate_cache_uses(const Listing& listing, const Disassembler& code,
                                           std::span<const Rva> sources) {
  std::vector<bool> uses;
  // One pass in address order is enough: what a loop reads at its head was there when it was entered.
  std::map<Rva, std::optional<Holders>> at_targets;
  std::optional<Holders> holders;
  for (const Line& line : listing.lines) {
    if (line.kind != LineKind::instruction && line.kind != LineKind::inline_data) {
      continue;
    }
    const Instruction& instruction = code.instructions()[uses.size()];
    const InstructionForm& form = code.form(instruction);
    if (const auto found = at_targets.find(line.rva); found != at_targets.end()) {
      join(holders, found->second.value_or(Holders{}));
    }
    Holders& now = holders ? *holders : holders.emplace();
    uses.push_back(now.step(form) && form.flow == Flow::next);
    if (form.flow == Flow::call) {
      now.registers &= ~result_register;
      now.registers |= std::ranges::binary_search(sources, line.rva) ? result_register : 0;
    } else if (instruction.use == TargetUse::code && instruction.target > line.rva) {
      join(at_targets[instruction.target], now);
    }
    if (form.flow == Flow::jump || form.flow == Flow::stop) {
      holders.reset();
    }
  }
  return uses;
}

} // namespace r2rscope
