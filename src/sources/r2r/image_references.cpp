#include "sources/r2r/image_references.h"

#include "formats/r2r/helpers.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

/// Most cells are methods', and decoding those again would slow every comparison.
bool may_have_kind(Bytes signature) {
  using enum FixupPayload;
  const FixupKind* kind = find_fixup_kind(signature.read<uint8_t>(0) & 0x7fU);
  return kind != nullptr && (kind->payload == string || kind->payload == helper || kind->payload == type ||
                             kind->payload == lookup || kind->payload == type_and_lookup);
}

bool is_delegate_cache(const Fixup& fixup, const AssemblySet& assemblies) {
  if (fixup.kind == nullptr || fixup.kind->name != "StaticBaseGC") {
    return false;
  }
  const TypeNode& type = fixup.types[fixup.type].front();
  const TypeNode& definition = type.element == Element::generic_instance ? TypeList::children_of(type).front() : type;
  const bool is_defined = definition.element == Element::class_type && table_of(definition.token()) == Table::type_def;
  const Assembly* assembly = is_defined ? assemblies.find(definition.module) : nullptr;
  if (assembly == nullptr) {
    return false;
  }
  // One class is for lambdas and one for method groups. A generic method has its own, with a number.
  const std::string_view name = assembly->metadata().string(column::type_def_name, row_of(definition.token()));
  return name == "<>c" || name == "<>O" || name.starts_with("<>c__") || name.starts_with("<>O__");
}

} // namespace

std::string_view ImageReferences::name(Rva rva, bool may_be_code, Diagnostics& diagnostics) {
  if (const std::optional<CellIndex> cell = image_.imports().find(rva)) {
    return image_.imports().name(*cell, diagnostics);
  }
  if (const std::string_view known = References::name(rva, may_be_code, diagnostics); !known.empty() || !may_be_code) {
    return known;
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

Reference ImageReferences::describe(Rva rva, std::string_view /*name*/) {
  Reference found;
  // Naming a damaged place has reported it.
  succeeds([&] {
    if (const std::optional<CellIndex> cell = image_.imports().find(rva)) {
      found = describe_cell(*cell);
    } else if (const auto thunk = thunks_.find(rva); thunk != thunks_.end() && thunk->second.cell) {
      found.kind = helper_in(*thunk->second.cell) == get_string_helper ? ReferenceKind::string_helper : found.kind;
    } else if (const FieldData* field = find_field_data(image_.field_data(), rva)) {
      found = {ReferenceKind::field_data, image_.addresses().find(field->range.rva).clip(0, field->range.size)};
    }
  });
  return found;
}

Reference ImageReferences::describe_cell(CellIndex cell) const {
  if (!may_have_kind(image_.imports().signature(cell))) {
    return {};
  }
  const Fixup fixup = image_.imports().fixup(cell);
  const auto has = [&](FixupPayload payload) { return fixup.kind != nullptr && fixup.kind->payload == payload; };
  if (const Assembly* assembly = has(FixupPayload::string) ? image_.modules().find(fixup.module) : nullptr) {
    return {ReferenceKind::string, assembly->metadata().user_string(fixup.number)};
  }
  if (has(FixupPayload::helper) && fixup.number == get_string_helper) {
    return {ReferenceKind::string_helper};
  }
  return {is_delegate_cache(fixup, image_.modules()) ? ReferenceKind::delegate_cache : ReferenceKind::other};
}

size_t ImageReferences::cell_count() const {
  size_t cells = 0;
  for (const ImportSection& section : image_.imports().sections()) {
    cells += section.cell_count;
  }
  return cells;
}

void ImageReferences::visit_premises(const Method& method, Diagnostics& diagnostics, const PremiseVisitor& visit) {
  for (const Condition& condition : conditions().of(method)) {
    visit(premise_of(condition, diagnostics));
  }
}

void ImageReferences::visit_common_premises(Diagnostics& diagnostics, const PremiseVisitor& visit) {
  for (const Condition& condition : conditions().of_image(diagnostics)) {
    visit(premise_of(condition, diagnostics));
  }
}

Premise ImageReferences::premise_of(const Condition& condition, Diagnostics& diagnostics) const {
  return {image_.imports().name(condition.cell, diagnostics), image_.imports().fixup(condition.cell).il_copy};
}

bool ImageReferences::never_collects(Rva rva) {
  const auto [known, is_new] = never_collects_.try_emplace(rva);
  if (is_new) {
    std::optional<CellIndex> cell = image_.imports().find(rva);
    cell = cell ? cell : cell_behind_thunk(rva);
    known->second = cell && helper_never_collects(helper_in(*cell).value_or(0));
  }
  return known->second;
}

std::optional<uint32_t> ImageReferences::helper_in(CellIndex cell) const {
  Fixup fixup;
  succeeds([&] { fixup = image_.imports().fixup(cell); }); // Naming a damaged cell reports it.
  return fixup.kind != nullptr && fixup.kind->payload == FixupPayload::helper ? std::optional(fixup.number)
                                                                              : std::nullopt;
}

std::string ImageReferences::data_name(Rva rva) const {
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
std::optional<CellIndex> ImageReferences::cell_behind_thunk(Rva thunk) {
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
