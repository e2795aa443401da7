#include "sources/process/heap_literals.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/limits.h"
#include "formats/r2r/codec/fixup.h"
#include "sources/process/fields.h"

namespace r2rscope {

bool HeapLiterals::is_literal(std::string_view utf16) {
  if (literals_.insert(std::string_view()).second) {
    for (const ModuleFile& module : types_.modules().all()) {
      succeeds([&] {
        // Each has a byte of flags after its characters.
        for (ByteReader heap(module.assembly ? module.assembly->metadata().user_string_heap() : Bytes());
             !heap.at_end();) {
          const Bytes stored = heap.take(read_compressed(heap));
          literals_.insert(stored.chars().substr(0, stored.size() & ~size_t{1}));
        }
      });
    }
  }
  return literals_.contains(utf16);
}

std::optional<Referent> HeapLiterals::string_at(uint64_t object) {
  // The heap of an assembly's literals has offsets of 24 bits.
  constexpr uint32_t longest = 1U << 23;
  if (runtime_.memory().pointer(object) != runtime_.variable("StringMethodTable")) {
    return std::nullopt;
  }
  const auto length = runtime_.read<uint32_t>(object, "String.m_StringLength");
  const std::vector<uint8_t> text = runtime_.memory().read(object + runtime_.offset("String.m_FirstChar"),
                                                           std::min(length, longest) * sizeof(char16_t));
  if (!is_literal(Bytes(text).chars())) {
    return std::nullopt;
  }
  return Referent{concat(StringLiteral{text}),
                  length > limits::literal_length ? ReferentKind::unidentified : ReferentKind::string};
}

std::optional<uint64_t> HeapLiterals::type_at(uint64_t object) {
  const uint64_t handle = runtime_.memory().pointer(object);
  const LoadedType type = types_.type(handle);
  const ModuleFile& module = types_.modules().at(types_.module(type.module));
  if (module.name != core_library_name || !module.assembly || !type.arguments.empty() ||
      module.assembly->type_name(type.token).text != "System.RuntimeType") {
    return std::nullopt;
  }
  for (const FieldDesc& field : fields_of(runtime_, types_, handle)) {
    if (module.assembly->member_name(field.token) == "m_handle") {
      return runtime_.memory().pointer(object + sizeof(uint64_t) + field.offset);
    }
  }
  return std::nullopt;
}

} // namespace r2rscope
