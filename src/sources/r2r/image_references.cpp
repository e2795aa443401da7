#include "sources/r2r/image_references.h"

#include "formats/r2r/helpers.h"

#include <algorithm>
#include <array>

namespace r2rscope {

std::string_view Symbols::name(Rva rva, bool may_be_code, Diagnostics& diagnostics) {
  if (const std::optional<CellIndex> cell = image_.imports().find(rva)) {
    return image_.imports().name(*cell, diagnostics);
  }
  if (const auto known = names_.find(rva); known != names_.end()) {
    return known->second;
  }
  std::string text;
  diagnostics.attempt([&] {
    const std::optional<uint32_t> function = image_.functions().find(rva);
    text = function ? method_name(*function, rva) : field_name(rva);
  });
  if (!text.empty()) {
    return names_.emplace(rva, std::move(text)).first->second;
  }
  if (!may_be_code) {
    return {};
  }
  const auto [thunk, is_new] = thunks_.try_emplace(rva);
  if (is_new) {
    thunk->second.cell = cell_behind_thunk(rva);
  }
  if (const std::optional<CellIndex> cell = thunk->second.cell) {
    // Asked each time, so that which method reports a damaged cell does not depend on which thread came first.
    const std::string_view cell_name = image_.imports().name(*cell, diagnostics);
    if (is_new) {
      thunk->second.name = concat("thunk to ", cell_name);
    }
  }
  return thunk->second.name;
}

bool Symbols::never_collects(Rva rva) {
  const auto [known, is_new] = never_collects_.try_emplace(rva);
  if (is_new) {
    std::optional<CellIndex> cell = image_.imports().find(rva);
    cell = cell ? cell : cell_behind_thunk(rva);
    known->second = cell && helper_never_collects(helper_in(*cell).value_or(0));
  }
  return known->second;
}

std::optional<uint32_t> Symbols::helper_in(CellIndex cell) const {
  Fixup fixup;
  succeeds([&] { fixup = image_.imports().fixup(cell); }); // Naming a damaged cell reports it.
  return fixup.kind != nullptr && fixup.kind->payload == FixupPayload::helper ? std::optional(fixup.number)
                                                                              : std::nullopt;
}

std::string Symbols::method_name(uint32_t function, Rva rva) {
  const std::span<const Method> owners = image_.methods().owners_of(function);
  if (owners.empty()) {
    return {};
  }
  Text text;
  methods_.print_name(text, owners.front(), MethodStyle::reference);
  text << Displacement{rva - image_.functions()[owners.front().function].code.rva};
  return text.str();
}

std::string Symbols::field_name(Rva rva) const {
  const FieldData* data = find_field_data(image_.field_data(), rva);
  if (data == nullptr) {
    return {};
  }
  MemberReference field;
  field.module = data->module;
  field.token = data->field;
  Text text;
  NamePrinter(image_.modules()).field(text, field, {});
  text << Displacement{rva - data->range.rva};
  return text.str();
}

/// A thunk is a few instructions that end in a jump, perhaps to another thunk. What it is for is the first cell that
/// it mentions, apart from the module handle that some pass along.
std::optional<CellIndex> Symbols::cell_behind_thunk(Rva thunk) {
  constexpr size_t longest_thunk = 64;
  constexpr int longest_chain = 3;
  if (disassembler_ == nullptr) {
    disassembler_ = image_.architecture().instructions().make_disassembler(image_.addresses(),
                                                                           {.follows_absolute_addresses = true});
  }
  for (int hop = 0; hop < longest_chain; ++hop) {
    disassembler_->decode(std::array{CodeRange{thunk, image_.addresses().find(thunk).clip(0, longest_thunk)}});
    const std::vector<Instruction>& code = disassembler_->instructions();
    const auto last = std::ranges::find_if(
        code, [&](const Instruction& each) { return disassembler_->form(each).flow != Flow::next; });
    if (last == code.end() || disassembler_->form(*last).flow != Flow::jump) {
      break;
    }
    for (const Instruction& instruction : std::span(code.begin(), last + 1)) {
      const std::optional<CellIndex> cell =
          instruction.use != TargetUse::none ? image_.imports().find(instruction.target) : std::nullopt;
      if (cell && helper_in(*cell) != module_helper) {
        return cell;
      }
    }
    thunk = last->target;
  }
  return std::nullopt;
}

} // namespace r2rscope
