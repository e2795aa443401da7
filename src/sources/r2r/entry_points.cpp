#include "sources/r2r/entry_points.h"

#include "formats/r2r/codec/entry_point.h"
#include "formats/r2r/codec/fixup.h"
#include "formats/r2r/codec/native_format.h"

#include <algorithm>
#include <utility>

namespace r2rscope {
namespace {

void require_room(Bytes section, size_t methods) {
  if (methods > section.size()) {
    section.fail(0, "lists more methods than its bytes can hold");
  }
}

class EntryPointReader {
public:
  explicit EntryPointReader(const R2rImage& image)
      : image_(image), header_(image.header()), functions_(image.functions()) {
    methods_.reserve(functions_.size());
  }

  void read_definitions(const Component& component, Diagnostics& diagnostics);
  void read_instances(Diagnostics& diagnostics);
  std::vector<Method> take() { return std::move(methods_); }

private:
  void add(Method method, ByteReader& entry, Rva section);
  void add_resumption_stub(Method method);

  const R2rImage& image_;
  const ImageHeader& header_;
  const FunctionTable& functions_;
  std::vector<Method> methods_;
};

void EntryPointReader::read_definitions(const Component& component, Diagnostics& diagnostics) {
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

void EntryPointReader::read_instances(Diagnostics& diagnostics) {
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
      const MemberReference key = image_.read_key(entry, types);
      add({.module = key.module,
           .token = key.token,
           .signature = section.rva + position,
           .is_stub = key.unboxing_stub || key.instantiating_stub,
           .is_async_variant = key.async_variant},
          entry, section.rva);
      if (key.async_variant) {
        add_resumption_stub(methods_.back());
      }
    });
  }
}

void EntryPointReader::add(Method method, ByteReader& entry, Rva section) {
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
void EntryPointReader::add_resumption_stub(Method method) {
  std::vector<CellIndex> cells;
  if (method.fixups != Rva{}) {
    decode_fixup_list(header_.addresses.at(method.fixups, "fixup list"), cells);
  }
  for (const CellIndex cell : cells) {
    const Fixup fixup = image_.imports().fixup(cell);
    if (fixup.kind == nullptr || fixup.kind->payload != FixupPayload::code_address) {
      continue;
    }
    // For WebAssembly it gives the function's number.
    const bool is_numbered = image_.architecture().traits().has_virtual_addresses;
    const std::optional<uint32_t> function =
        functions_.find(is_numbered ? functions_[raw(fixup.code)].code.rva : fixup.code);
    if (!function) {
      image_.imports().signature(cell).fail(0, "has a resumption stub at ", fixup.code, ", where there is no function");
    }
    methods_.push_back({*function, method.module, method.token, method.signature, {}, true});
  }
}

} // namespace

std::vector<Method> read_entry_points(const R2rImage& image, Diagnostics& diagnostics) {
  EntryPointReader reader(image);
  for (const Component& component : image.components()) {
    diagnostics.attempt([&] { reader.read_definitions(component, diagnostics); });
  }
  diagnostics.attempt([&] { reader.read_instances(diagnostics); });
  return reader.take();
}

} // namespace r2rscope
