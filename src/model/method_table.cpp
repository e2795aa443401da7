#include "model/method_table.h"

#include "formats/r2r/codec/entry_point.h"
#include "formats/r2r/codec/fixup.h"
#include "formats/r2r/codec/native_format.h"
#include "sources/capture/captured_code.h"

#include <numeric>
#include <ranges>

namespace r2rscope {
namespace {

void require_room(Bytes section, size_t methods) {
  if (methods > section.size()) {
    section.fail(0, "lists more methods than its bytes can hold");
  }
}

} // namespace

MethodTable::MethodTable(const ImageHeader& header, const Modules& modules, const FunctionTable& functions,
                         const Imports& imports, Diagnostics& diagnostics)
    : header_(header), functions_(functions),
      core_library_(header.is_composite() ? modules.find_by_name(core_library_name) : std::nullopt) {
  methods_.reserve(functions.size());
  if (header.capture) {
    methods_.assign(header.capture->methods().begin(), header.capture->methods().end());
  }
  for (const Component& component : modules.components()) {
    diagnostics.attempt([&] { read_definitions(component, diagnostics); });
  }
  diagnostics.attempt([&] { read_instances(imports, diagnostics); });
  sort_by_function();
}

void MethodTable::read_definitions(const Component& component, Diagnostics& diagnostics) {
  const RvaRange section = component.table.find(SectionId::method_entry_points).value_or(RvaRange{});
  if (section.size == 0) {
    return;
  }
  const Bytes bytes = header_.section(component.table, SectionId::method_entry_points);
  const NativeArray entries(bytes);
  // Blocks of entries could all be one block.
  uint32_t absent = 0;
  for (uint32_t index = 0; index < entries.size() && !diagnostics.is_full(); ++index) {
    require_room(bytes, index - absent);
    diagnostics.attempt([&] {
      if (std::optional<ByteReader> entry = entries.find(index)) {
        add({.module = component.module, .token = make_token(Table::method_def, index + 1)}, *entry, section.rva);
      } else {
        ++absent;
      }
    });
  }
}

void MethodTable::read_instances(const Imports& imports, Diagnostics& diagnostics) {
  const RvaRange section = header_.table.find(SectionId::instance_entry_points).value_or(RvaRange{});
  if (section.size == 0) {
    return;
  }
  const Bytes bytes = header_.section(SectionId::instance_entry_points);
  TypeStore types;
  const size_t first = methods_.size();
  const std::vector<uint32_t> positions = native_hashtable_entries(bytes);
  for (size_t index = 0; index < positions.size(); ++index) {
    const uint32_t position = positions[index];
    // Entries lie in no order.
    __builtin_prefetch(bytes.clip(positions[std::min(index + 8, positions.size() - 1)], 0).data());
    require_room(bytes, methods_.size() - first);
    if (diagnostics.is_full()) {
      return;
    }
    diagnostics.attempt([&] {
      ByteReader entry(bytes, position);
      const MemberReference key = read_key(entry, types);
      add({.module = key.module,
           .token = key.token,
           .signature = section.rva + position,
           .is_stub = key.unboxing_stub || key.instantiating_stub,
           .is_async_variant = key.async_variant},
          entry, section.rva);
      if (key.async_variant) {
        add_resumption_stub(methods_.back(), imports);
      }
    });
  }
}

void MethodTable::add(Method method, ByteReader& entry, Rva section) {
  const size_t position = entry.position();
  const EntryPoint entry_point = read_entry_point(entry);
  if (entry_point.function >= functions_.size()) {
    entry.bytes().fail(position, "gives method ", method.token, " runtime function ", entry_point.function,
                       ", but there are ", functions_.size());
  }
  method.function = entry_point.function;
  method.fixups = entry_point.fixups != 0 ? section + entry_point.fixups : Rva{};
  methods_.push_back(method);
}

/// No table lists these stubs. Each is known only from a fixup of the method that it resumes.
void MethodTable::add_resumption_stub(Method method, const Imports& imports) {
  std::vector<CellIndex> cells;
  if (method.fixups != Rva{}) {
    decode_fixup_list(header_.addresses.at(method.fixups, "fixup list"), cells);
  }
  for (const CellIndex cell : cells) {
    const Fixup fixup = imports.fixup(cell);
    if (fixup.kind == nullptr || fixup.kind->payload != FixupPayload::code_address) {
      continue;
    }
    const std::optional<uint32_t> function = functions_.find(fixup.code);
    if (!function) {
      imports.signature(cell).fail(0, "has a resumption stub at ", fixup.code, ", where there is no function");
    }
    methods_.push_back({*function, method.module, method.token, method.signature, {}, true});
  }
}

void MethodTable::sort_by_function() {
  methods_before_.assign(size_t{functions_.size()} + 1, 0);
  for (const Method& method : methods_) {
    ++methods_before_[method.function];
  }
  std::partial_sum(methods_before_.begin(), methods_before_.end(), methods_before_.begin());
  std::vector<Method> sorted(methods_.size());
  for (const Method& method : std::views::reverse(methods_)) {
    sorted[--methods_before_[method.function]] = method;
  }
  methods_.swap(sorted);
}

std::span<const Method> MethodTable::owners_of(uint32_t function) const {
  const uint32_t hot = functions_.hot_function(function);
  const uint32_t end = hot < functions_.size() ? methods_before_[hot + 1] : 0;
  const uint32_t first = end == 0 ? 0 : methods_before_[methods_[end - 1].function];
  return all().subspan(first, end - first);
}

uint32_t MethodTable::function_limit(const Method& method) const {
  const uint32_t next = methods_before_[method.function + 1];
  return next < methods_.size() ? methods_[next].function : functions_.first_cold();
}

MemberReference MethodTable::reference(const Method& method, TypeStore& types) const {
  if (method.signature != Rva{}) {
    ByteReader reader(header_.addresses.at(method.signature, "instance signature"));
    return read_key(reader, types);
  }
  types.clear();
  MemberReference definition;
  definition.module = method.module;
  definition.token = method.token;
  definition.async_variant = method.is_async_variant;
  return definition;
}

MemberReference MethodTable::read_key(ByteReader& reader, TypeStore& types) const {
  types.clear();
  MemberReference key = read_method_reference(reader, ModuleIndex{0}, types);
  if (key.module == ModuleIndex{0} && key.owner.count > 0) {
    // Without a module of its own the token belongs to the declaring type's. A primitive type gives none.
    const ModuleIndex of_owner = types[key.owner].front().module;
    key.module = of_owner == ModuleIndex{0} ? core_library_.value_or(of_owner) : of_owner;
  }
  return key;
}

} // namespace r2rscope
