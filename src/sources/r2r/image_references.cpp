#include "sources/r2r/image_references.h"

#include "formats/r2r/helpers.h"
#include "sources/r2r/fixup_printer.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

/// Most cells are methods', which take far longer to decode.
const FixupKind* outer_kind_of(Bytes signature) { return find_fixup_kind(signature.read<uint8_t>(0) & 0x7fU); }

/// The cell holds where to call it, or a stub that finds that out.
bool is_method_entry(const Fixup& fixup) {
  return fixup.lookup == nullptr &&
         (fixup.kind->name.starts_with("MethodEntry") || fixup.kind->name.starts_with("VirtualEntry"));
}

bool is_delegate_cache(const Fixup& fixup, const AssemblySet& assemblies) {
  if (fixup.kind->name != "StaticBaseGC") {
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

/// Without the name. The fixup's kind must be known.
Reference describe_fixup(const Fixup& fixup, const AssemblySet& assemblies) {
  if (is_method_entry(fixup)) {
    return {ReferenceKind::method};
  }
  if (const Assembly* assembly =
          fixup.kind->payload == FixupPayload::string ? assemblies.find(fixup.module) : nullptr) {
    return {ReferenceKind::string, nullptr, assembly->metadata().user_string(fixup.number)};
  }
  if (fixup.kind->payload == FixupPayload::helper && fixup.number == get_string_helper) {
    return {ReferenceKind::string_helper};
  }
  return {is_delegate_cache(fixup, assemblies) ? ReferenceKind::delegate_cache : ReferenceKind::other};
}

constexpr std::string_view thunk_words = "thunk to ";

} // namespace

std::string_view ImageReferences::name(Rva rva, bool may_be_code, Diagnostics& diagnostics) {
  if (const std::optional<CellIndex> cell = image_.imports().find(rva)) {
    return image_.imports().name(*cell, diagnostics);
  }
  if (const std::string_view known = References::name(rva, may_be_code, diagnostics); !known.empty() || !may_be_code) {
    return known;
  }
  Thunk& thunk = thunk_at(rva);
  if (thunk.cell) {
    // Asked each time, so that which method reports a damaged cell does not depend on which thread came first.
    const std::string_view cell_name = image_.imports().name(*thunk.cell, diagnostics);
    if (thunk.name.empty()) {
      thunk.name = concat(thunk_words, cell_name);
    }
  }
  return thunk.name;
}

Reference ImageReferences::describe(Rva rva, bool may_be_code, NameDetail detail, Diagnostics& diagnostics) {
  if (const std::optional<CellIndex> cell = image_.imports().find(rva)) {
    return describe_cell(*cell, "", detail, diagnostics);
  }
  const Reference known = References::describe(rva, may_be_code, detail, diagnostics);
  const std::optional<CellIndex> cell = known.name == nullptr && may_be_code ? cell_behind_thunk(rva) : std::nullopt;
  if (!cell) {
    return known;
  }
  // A thunk passes a call on. It does not give what its cell holds.
  const Reference behind = describe_cell(*cell, thunk_words, detail, diagnostics);
  const bool is_called = behind.kind == ReferenceKind::method || behind.kind == ReferenceKind::string_helper;
  return {is_called ? behind.kind : ReferenceKind::other, behind.name};
}

Reference ImageReferences::describe_cell(CellIndex cell, std::string_view before, NameDetail detail,
                                         Diagnostics& diagnostics) {
  std::optional<Reference> found;
  name_.clear();
  succeeds([&] {
    if (const Fixup fixup = image_.imports().fixup(cell); fixup.kind != nullptr) {
      name_.text << before;
      print_fixup(name_, fixup, image_.modules(), image_.target().features, detail);
      found = describe_fixup(fixup, image_.modules());
    }
  });
  if (!found) {
    name_.clear();
    name_.text << before << image_.imports().name(cell, diagnostics);
    found.emplace();
  }
  found->name = &name_;
  return *found;
}

std::optional<CellFixup> ImageReferences::fixup_at(Rva rva, bool may_be_code) {
  constexpr uint8_t stub_dispatch_section = 2;
  std::optional<CellIndex> cell = image_.imports().find(rva);
  if (!cell && may_be_code && !image_.functions().find(rva)) {
    cell = cell_behind_thunk(rva);
  }
  if (!cell) {
    return std::nullopt;
  }
  CellFixup found{image_.imports().fixup(*cell), image_.imports().require(*cell).stored.type == stub_dispatch_section};
  return found.fixup.kind != nullptr ? std::optional(std::move(found)) : std::nullopt;
}

void ImageReferences::print_within(Text& out, const Fixup& fixup, const Method& user) {
  NamePrinter names(image_.modules());
  if (const Assembly* assembly =
          table_of(user.token) == Table::method_def ? image_.modules().find(user.module) : nullptr) {
    names.set_scope(*assembly, user.token);
  }
  name_.clear();
  print_fixup(name_, fixup, image_.modules(), image_.target().features, NameDetail::none, names);
  out << name_.view();
}

bool ImageReferences::print_lookup(Text& out, Rva cell, const Method& user) {
  const std::optional<CellIndex> index = image_.imports().find(cell);
  bool is_printed = false;
  // Naming a damaged cell reports it.
  succeeds([&] {
    const FixupKind* kind = index ? outer_kind_of(image_.imports().signature(*index)) : nullptr;
    if (kind != nullptr && kind->payload <= FixupPayload::type_and_lookup) {
      if (const Fixup fixup = image_.imports().fixup(*index); fixup.kind != nullptr) {
        print_within(out, fixup, user);
        is_printed = true;
      }
    }
  });
  return is_printed;
}

void ImageReferences::print_found_method(Text& out, Rva cell, const Method& user) {
  succeeds([&] {
    if (std::optional<CellFixup> found = fixup_at(cell, false)) {
      found->fixup.lookup = nullptr;
      print_within(out, found->fixup, user);
    }
  });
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

Premise ImageReferences::premise_of(const Condition& condition, Diagnostics& diagnostics) {
  return {describe_cell(condition.cell, "", NameDetail::numbered, diagnostics).name,
          image_.imports().fixup(condition.cell).il_copy};
}

bool ImageReferences::never_collects(Rva rva) {
  std::optional<CellIndex> cell = image_.imports().find(rva);
  cell = cell ? cell : cell_behind_thunk(rva);
  return cell && helper_never_collects(helper_in(*cell).value_or(0));
}

std::optional<uint32_t> ImageReferences::helper_in(CellIndex cell) const {
  std::optional<uint32_t> helper;
  // Naming a damaged cell reports it.
  succeeds([&] {
    const FixupKind* kind = outer_kind_of(image_.imports().signature(cell));
    if (kind != nullptr && kind->payload == FixupPayload::helper) {
      helper = image_.imports().fixup(cell).number;
    }
  });
  return helper;
}

Reference ImageReferences::describe_data(Rva rva, NameDetail detail) {
  const FieldData* data = find_field_data(image_.field_data(), rva);
  if (data == nullptr) {
    return {};
  }
  name_.clear();
  NamePrinter(image_.modules()).field(name_, {.module = data->module, .token = data->field}, {}, detail);
  name_.text << Displacement{rva - data->range.rva};
  return {ReferenceKind::field_data, &name_, image_.addresses().find(data->range.rva).clip(0, data->range.size)};
}

ImageReferences::Thunk& ImageReferences::thunk_at(Rva rva) {
  const auto known = thunks_.find(rva);
  return known != thunks_.end() ? known->second : thunks_.emplace(rva, Thunk{follow_thunk(rva)}).first->second;
}

/// A thunk is a few instructions that end in a jump, perhaps to another thunk. What it is for is the first cell that
/// it mentions, apart from the module handle that some pass along.
std::optional<CellIndex> ImageReferences::follow_thunk(Rva thunk) {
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
