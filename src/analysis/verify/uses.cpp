#include "analysis/verify/uses.h"

#include "formats/r2r/codec/inlining.h"

#include <algorithm>
#include <utility>

namespace r2rscope {
namespace {

uint64_t mix_hash(uint64_t seed, std::string_view text) {
  return (((seed * 0x9e3779b97f4a7c15) ^ std::hash<std::string_view>()(text)) << 1) | 1;
}

/// Without its arguments, if it is generic. Empty for an array or a generic parameter.
std::string_view owner_name(const Assembly& assembly, Token owner) {
  if (table_of(owner) == Table::type_spec) {
    thread_local TypeStore types;
    types.clear();
    ByteReader reader(assembly.metadata().blob(column::type_spec_signature, row_of(owner)));
    const TypeNode& type = types[types.read(reader, {}, {})].front();
    owner = type.element == Element::generic_instance ? TypeList::children_of(type).front().token() : Token{};
  }
  const bool is_named = table_of(owner) == Table::type_def || table_of(owner) == Table::type_ref;
  return is_named ? std::string_view(assembly.type_name(owner).text) : std::string_view();
}

bool is_method(const Assembly& assembly, Token member) {
  constexpr uint8_t field_signature = 0x06;
  return table_of(member) == Table::method_def || table_of(member) == Table::method_spec ||
         (table_of(member) == Table::member_ref &&
          assembly.member_signature(member).read<uint8_t>(0) != field_signature);
}

template <class UseOf>
void add_il_uses(const Assembly& assembly, const IlBody& il, const UseOf& use_of, std::vector<uint64_t>& uses) {
  constexpr uint16_t callvirt = 0x6f;
  constexpr uint16_t ldvirtftn = 0xfe07;
  constexpr uint16_t constrained = 0xfe16;
  bool is_constrained = false;
  for (uint32_t offset = 0; offset < il.code.size();) {
    const IlInstruction instruction = il.instruction_at(offset);
    const IlOpcode& opcode = *instruction.opcode;
    if (opcode.operand == IlOperand::string) {
      uses.push_back(use_of_string(assembly, row_of(instruction.token())).exact);
    } else if (opcode.operand == IlOperand::method) {
      const Use use = use_of(instruction.token());
      uses.push_back(is_constrained || opcode.code == callvirt || opcode.code == ldvirtftn ? use.family : use.exact);
    }
    if (opcode.operand == IlOperand::member && is_method(assembly, instruction.token())) {
      uses.push_back(use_of(instruction.token()).exact);
    }
    is_constrained = opcode.code == constrained || (is_constrained && opcode.flow == IlFlow::prefix);
    offset = instruction.end();
  }
}

} // namespace

Use use_of_method(const Assembly& assembly, Token method) {
  constexpr uint8_t generic_convention = 0x10;
  if (table_of(method) == Table::method_spec) {
    method = assembly.metadata().token(column::method_spec_method, row_of(method));
  }
  Token owner = assembly.owner_of(method);
  if (table_of(owner) == Table::method_def) { // A call with variable arguments.
    method = std::exchange(owner, assembly.owner_of(owner));
  }
  ByteReader signature(assembly.member_signature(method));
  if ((signature.byte() & generic_convention) != 0) {
    read_compressed(signature);
  }
  // An explicit implementation has its interface's name in front.
  const std::string_view whole = assembly.member_name(method);
  const std::string_view name = whole.substr(whole.rfind('.') + 1);
  const uint64_t family = mix_hash(read_compressed(signature), name);
  const std::string_view type = owner_name(assembly, owner);
  return {mix_hash(family, type), family, name, type == "System.Runtime.CompilerServices.AsyncHelpers"};
}

Use use_of_string(const Assembly& assembly, uint32_t heap_offset) {
  const std::string_view text = assembly.metadata().user_string(heap_offset).chars();
  return {mix_hash(UINT64_MAX, text), 0, text};
}

IlUses::OfModule::OfModule(const Metadata& metadata)
    : bodies(size_t{metadata.rows(Table::method_def)} + 1), definitions(bodies.size()),
      references(size_t{metadata.rows(Table::member_ref)} + 1) {}

Use IlUses::OfModule::use_of(const Assembly& assembly, Token method) const {
  const std::vector<Lazy<Use>>& known = table_of(method) == Table::method_def ? definitions : references;
  const auto make = [&] { return use_of_method(assembly, method); };
  const bool is_kept = table_of(method) == Table::method_def || table_of(method) == Table::member_ref;
  return is_kept && row_of(method) < known.size() ? known[row_of(method)].get(make) : make();
}

IlUses::IlUses(const CodeSource& image, Diagnostics& diagnostics)
    : image_(image), modules_(image.modules().size()), has_table_(image.modules().size()) {
  if (const R2rImage* precompiled = as_image(image)) {
    read_inlining_tables(*precompiled, diagnostics);
  }
}

void IlUses::read_inlining_tables(const R2rImage& image, Diagnostics& diagnostics) {
  for (const Component& component : image.components()) {
    diagnostics.attempt([&] { read_inlining(image, component.table, component.module); });
  }
  if (image.header().is_composite()) {
    diagnostics.attempt([&] { read_inlining(image, image.header().table, {}); });
    // A composite's own table speaks for all of its components.
    for (const Component& component : image.components()) {
      has_table_.at(raw(component.module)) = has_table_.at(raw(component.module)) || has_table_.front();
    }
  }
  std::ranges::sort(inlinings_, {}, &Inlinee::inliner);
}

void IlUses::read_inlining(const R2rImage& image, const SectionTable& table, ModuleIndex module) {
  const auto definition = [&](const InlinedMethod& method) {
    return method.is_cell ? Definition{}
                          : Definition{method.module.value_or(module), make_token(Table::method_def, method.index)};
  };
  const auto read = [&](SectionId id, const auto& decode) {
    if (const Bytes section = image.header().section(table, id); !section.empty()) {
      has_table_.at(raw(module)) = true;
      for (const Inlining& inlining : decode(section)) {
        const InlinedMethod& inlinee = inlining.inlinee;
        const Bytes il_copy = inlinee.is_cell ? image.imports().il_body_check(inlinee.index).il_copy : Bytes();
        for (const InlinedMethod& inliner : inlining.inliners) {
          inlinings_.push_back({definition(inliner), definition(inlinee), il_copy});
        }
      }
    }
  };
  read(SectionId::inlining, decode_inlining);
  read(SectionId::inlining2, decode_inlining2);
  read(SectionId::cross_module_inlining, [&](Bytes section) {
    return decode_cross_module_inlining(section, image.header().table.has_flag(header_flag::multi_module_bubble));
  });
}

const IlUses::OfModule& IlUses::of_module(ModuleIndex module, const Assembly& assembly) const {
  return *modules_[raw(module)].get([&] { return std::make_unique<OfModule>(assembly.metadata()); });
}

const std::vector<uint64_t>& IlUses::of(Definition method) const {
  static const std::vector<uint64_t> none;
  const Assembly* assembly = image_.modules().find(method.module);
  if (assembly == nullptr || table_of(method.token) != Table::method_def ||
      row_of(method.token) > assembly->metadata().rows(Table::method_def)) {
    return none;
  }
  const OfModule& known = of_module(method.module, *assembly);
  return known.bodies[row_of(method.token)].get([&] {
    std::vector<uint64_t> uses;
    // What can be read of damaged IL still counts. Checking the method itself reports the damage.
    succeeds([&] {
      if (const std::optional<IlBody> il = image_.originals().stored_il(method.module, method.token)) {
        add_il_uses(*assembly, *il, [&](Token callee) { return known.use_of(*assembly, callee); }, uses);
      }
    });
    std::ranges::sort(uses);
    uses.erase(std::ranges::unique(uses).begin(), uses.end());
    return uses;
  });
}

std::span<const Inlinee> IlUses::inlinees_of(Definition inliner) const {
  return std::ranges::equal_range(inlinings_, inliner, {}, &Inlinee::inliner);
}

bool IlUses::lists_inlinees(ModuleIndex module) const { return has_table_.at(raw(module)); }

std::vector<IlUses::Match> IlUses::make_index(std::span<const ModuleIndex> modules) const {
  std::vector<Match> all;
  for (const ModuleIndex module : modules) {
    const Assembly* assembly = image_.modules().find(module);
    for (uint32_t row = 1; assembly != nullptr && row <= assembly->metadata().rows(Table::method_def); ++row) {
      const Definition method{module, make_token(Table::method_def, row)};
      const Use each = use_of_method(*assembly, method.token);
      all.emplace_back(each.exact, method);
      all.emplace_back(each.family, method);
    }
  }
  std::ranges::sort(all);
  return all;
}

std::span<const IlUses::Match> IlUses::definitions(ModuleIndex module, uint64_t use) const {
  const Assembly* assembly = image_.modules().find(module);
  if (assembly == nullptr) {
    return {};
  }
  const std::vector<Match>& index = of_module(module, *assembly).index.get([&] { return make_index({&module, 1}); });
  return std::ranges::equal_range(index, use, {}, &Match::first);
}

std::span<const IlUses::Match> IlUses::definitions_in_components(uint64_t use) const {
  const std::vector<Match>& index = component_index_.get([&] { return make_index(image_.modules().compiled()); });
  return std::ranges::equal_range(index, use, {}, &Match::first);
}

} // namespace r2rscope
