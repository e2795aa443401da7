#include "analysis/values/cell_meanings.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

using Call = CellMeaning::Call;

CellMeaning statics_meaning(StaticBlock block) {
  return {.value = {.kind = ValueKind::statics, .block = block}, .call = Call::statics};
}

/// By the numbers of formats/r2r/helpers.cpp.
CellMeaning meaning_of_helper(uint32_t number, TypeLoader& types) {
  switch (number) {
  case 0x23: return {.call = Call::range_failure};
  case 0x30:
  case 0x31: return {.call = Call::write_barrier};
  case 0x32: return {.call = Call::copying_barrier};
  case 0x54: return {.type = &types.core_class("System", "RuntimeType"), .call = Call::method};
  case 0x58:
  case 0x59: return {.call = Call::box};
  case 0x5a: return {.call = Call::unbox};
  case 0x5c:
  case 0x60:
  case 0x61:
  case 0x6a:
  case 0x6b: return {.call = Call::allocate};
  case 0x62:
  case 0x63: return {.call = Call::cast};
  case 0x64: return statics_meaning(StaticBlock::references);
  case 0x65: return statics_meaning(StaticBlock::plain);
  case 0x66: return statics_meaning(StaticBlock::thread_references);
  case 0x67: return statics_meaning(StaticBlock::thread_plain);
  case 0x68: return {.call = Call::find_method_of_argument};
  case 0x113:
  case 0x114:
  case 0x115: return {.type = &types.continuation(), .call = Call::allocate};
  default: return {.call = number >= 0x100 && number <= 0x10b ? Call::write_barrier : Call::other};
  }
}

Value distance_in(const Type& owner, uint32_t offset) {
  return {.type = &owner, .offset = static_cast<int32_t>(offset), .kind = ValueKind::field_offset};
}

/// Null if the class has no such field, or its layout is not known.
const TypeField* field_named(const FieldLayout* layout, std::string_view name) {
  const TypeField* found = nullptr;
  for (const TypeField& field : layout != nullptr ? std::span(layout->fields) : std::span<const TypeField>()) {
    // An obfuscator can give two fields one name.
    if (field.name == name && std::exchange(found, &field) != nullptr) {
      return nullptr;
    }
  }
  return found;
}

} // namespace

CellMeanings::CellMeanings(const CodeSource& source, References& references, TypeLoader& types)
    : source_(source), references_(references), types_(types), cell_bits_(std::countr_zero(types.pointer_size())),
      known_(std::bit_ceil(std::clamp<size_t>(references.cell_count(), 1 << 8, 1 << 16))) {}

void CellMeanings::start(const GenericContext& context) {
  context_ = context;
  ++generation_;
}

const CellMeaning& CellMeanings::learn(Known& known, Rva target, bool may_be_code) {
  CellMeaning meaning;
  // Naming a damaged cell reports it.
  succeeds([&] { meaning = read(target, may_be_code); });
  const Value& value = meaning.value;
  const std::array<uint64_t, 3> key{
      std::bit_cast<uintptr_t>(meaning.type), std::bit_cast<uintptr_t>(value.type),
      std::bit_cast<uint64_t>(std::array<uint32_t, 2>{
          static_cast<uint32_t>(value.offset),
          std::bit_cast<uint32_t>(std::array{
              static_cast<uint8_t>(value.kind), static_cast<uint8_t>(value.block), static_cast<uint8_t>(meaning.call),
              static_cast<uint8_t>((meaning.is_virtual ? 1 : 0) + (meaning.is_lookup ? 2 : 0))})})};
  uint32_t& number = meaning_numbers_[{reinterpret_cast<const char*>(key.data()), sizeof key}];
  if (number == KeyIndex::absent) {
    number = static_cast<uint32_t>(meanings_.size());
    meanings_.push_back(meaning);
  }
  known = {target, meaning.is_lookup ? generation_ : 0, &meanings_[number]};
  return *known.meaning;
}

const CellMeaning& CellMeanings::of_stored(const Name& name) {
  using Helper = std::pair<std::string_view, CellMeaning>;
  // By how their names start, since most have several variants.
  static const auto helpers = std::to_array<Helper>({{"CORINFO_HELP_RNGCHKFAIL", {.call = Call::range_failure}},
                                                     {"CORINFO_HELP_ASSIGN_BYREF", {.call = Call::copying_barrier}},
                                                     {"CORINFO_HELP_ASSIGN_REF", {.call = Call::write_barrier}},
                                                     {"CORINFO_HELP_CHECKED_ASSIGN_REF", {.call = Call::write_barrier}},
                                                     {"CORINFO_HELP_BOX", {.call = Call::box}},
                                                     {"CORINFO_HELP_ALLOC_CONTINUATION", {.call = Call::allocate}},
                                                     {"CORINFO_HELP_NEW", {.call = Call::allocate}},
                                                     {"", {}}});
  return std::ranges::find_if(helpers, [&](const Helper& each) { return name.view().starts_with(each.first); })->second;
}

CellMeaning CellMeanings::read(Rva target, bool may_be_code) {
  if (const std::optional<CellFixup> cell = references_.fixup_at(target, may_be_code)) {
    const bool is_lookup = cell->fixup.lookup != nullptr;
    CellMeaning meaning;
    // Which method asked first must not matter, even to one that cannot be read.
    succeeds([&] { meaning = read(*cell, target, is_lookup ? context_ : GenericContext{}); });
    meaning.is_lookup = is_lookup;
    return meaning;
  }
  // What a captured call leads to was not kept, and another body may lie there now.
  const bool may_be_method = may_be_code && !source_.traits().stores_names;
  const std::optional<uint32_t> function = may_be_method ? source_.functions().find(target) : std::nullopt;
  // Methods with the same code can share it, and need not return the same.
  if (const std::span<const Method> owners =
          function ? source_.methods().owners_of(*function) : std::span<const Method>();
      owners.size() == 1 && !owners.front().is_resumption_stub) {
    TypeStore store;
    return {.type = result_of(source_.instance_of(owners.front(), store), store, {}), .call = Call::method};
  }
  return {};
}

CellMeaning CellMeanings::read(const CellFixup& cell, Rva target, const GenericContext& context) {
  const Fixup& fixup = cell.fixup;
  switch (fixup.kind->payload) {
  case FixupPayload::helper: return meaning_of_helper(fixup.number, types_);
  case FixupPayload::string:
    // The cell holds the address of the reference.
    return {.value = Value::of(ValueKind::by_ref, &types_.built_in(Element::string))};
  case FixupPayload::type: return read_type(fixup, context);
  case FixupPayload::field: return {.value = read_field(fixup, context)};
  case FixupPayload::method:
  case FixupPayload::method_def_row:
  case FixupPayload::member_ref_row:
  case FixupPayload::slot_and_type: break;
  default: return {};
  }
  const std::string_view kind = fixup.kind->name;
  const bool is_virtual = kind == "VirtualEntry" || kind == "VirtualEntry_DefToken" ||
                          kind == "VirtualEntry_RefToken" || kind == "VirtualEntry_Slot";
  if (kind == "MethodDictionary") {
    return {};
  }
  // No stub dispatches a generic virtual method.
  const bool is_called = cell.is_call_site && (!is_virtual || fixup.member.arguments.count == 0);
  CellMeaning meaning{.type = result_of(fixup.member, fixup.types, context),
                      .call = is_called ? Call::method : Call::find_method,
                      .is_virtual = is_virtual || kind == "MethodHandle"};
  if (fixup.lookup == nullptr &&
      (kind == "MethodHandle" || kind == "PInvokeTarget" || kind == "IndirectPInvokeTarget")) {
    meaning.value = Value::of(ValueKind::found_method, target);
  }
  return meaning;
}

CellMeaning CellMeanings::read_type(const Fixup& fixup, const GenericContext& context) {
  using Statics = std::pair<std::string_view, StaticBlock>;
  constexpr auto statics = std::to_array<Statics>({{"StaticBaseNonGC", StaticBlock::plain},
                                                   {"StaticBaseGC", StaticBlock::references},
                                                   {"ThreadStaticBaseNonGC", StaticBlock::thread_plain},
                                                   {"ThreadStaticBaseGC", StaticBlock::thread_references}});
  const std::string_view kind = fixup.kind->name;
  const TypeNode& node = fixup.types[fixup.type].front();
  const Type& type = types_.resolve(node, context);
  CellMeaning meaning;
  if (kind == "TypeHandle") {
    return {.value = Value::of(ValueKind::type_handle, &type), .call = Call::give};
  }
  if (kind == "FieldBaseOffset") {
    const FieldLayout* layout = types_.layout_of(type);
    const bool is_known = type.kind == TypeKind::object && layout != nullptr && layout->first_field_offset != 0;
    return {.value = is_known ? distance_in(type, layout->first_field_offset) : Value{}};
  }
  if (kind == "NewObject" || kind == "NewArray") {
    // A class whose assembly is missing is still known to be one.
    meaning.call = type.is_reference() ? Call::allocate : Call::box;
  } else if (kind == "IsInstanceOf" || kind == "ChkCast") {
    meaning.call = Call::cast;
  } else if (const auto* found = std::ranges::find(statics, kind, &Statics::first); found != statics.end()) {
    meaning = statics_meaning(found->second);
  }
  meaning.type = &type;
  return meaning;
}

Value CellMeanings::read_field(const Fixup& fixup, const GenericContext& context) {
  const MemberReference& member = fixup.member;
  TypeAssembly* assembly = member.slot ? nullptr : types_.assemblies().of_module(member.module);
  if (assembly == nullptr || fixup.kind->name != "FieldOffset") {
    return {};
  }
  const Type& owner = owner_of(member, *assembly, fixup.types, context);
  const TypeField* field = owner.kind == TypeKind::object
                               ? field_named(types_.layout_of(owner), assembly->assembly->member_name(member.token))
                               : nullptr;
  return field != nullptr ? distance_in(owner, field->offset) : Value{};
}

const Type& CellMeanings::owner_of(const MemberReference& member, TypeAssembly& assembly, const TypeStore& store,
                                   const GenericContext& context) {
  return member.owner.count > 0 ? types_.resolve(store[member.owner].front(), context)
                                : types_.resolve(assembly, assembly.assembly->owner_of(member.token), {});
}

const Type* CellMeanings::result_of(const MemberReference& method, const TypeStore& store,
                                    const GenericContext& context) {
  TypeAssembly* assembly =
      method.slot || method.token == Token{} ? nullptr : types_.assemblies().of_module(method.module);
  if (assembly == nullptr) {
    return nullptr;
  }
  signature_.clear();
  const Types stored =
      read_result_type(assembly->assembly->member_signature(method.token), assembly->index, signature_);
  const TypeNode& node = signature_[stored].front();
  // Most are numbers or nothing, and most of the rest do not depend on the owner.
  if (node.element < Element::string) {
    return nullptr;
  }
  const bool is_generic = std::ranges::any_of(std::span(&node, node.extent), [](const TypeNode& each) {
    return each.element == Element::type_parameter || each.element == Element::method_parameter;
  });
  const Type* result = nullptr;
  if (is_generic) {
    const std::vector<const Type*> arguments = types_.resolve(store[method.arguments], context);
    result = &types_.resolve(node, {owner_of(method, *assembly, store, context).arguments, arguments});
  } else {
    result = &types_.resolve(node, {});
  }
  // An async variant returns what the task would hold.
  if (method.async_variant) {
    return result->arguments.size() == 1 ? result->arguments.front() : nullptr;
  }
  return result;
}

const Type* CellMeanings::result_of_delegate(const Type& delegate) {
  const Metadata& metadata = delegate.assembly->metadata();
  // A delegate has a constructor, and three methods to call it by.
  for (const uint32_t row :
       metadata.list(column::type_def_methods, row_of(delegate.definition)) | std::views::take(4)) {
    if (metadata.string(column::method_name, row) == "Invoke") {
      signature_.clear();
      const Types stored =
          read_result_type(metadata.blob(column::method_signature, row), delegate.assembly->index, signature_);
      return &types_.resolve(signature_[stored].front(), {delegate.arguments});
    }
  }
  return nullptr;
}

} // namespace r2rscope
