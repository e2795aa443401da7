#include "sources/process/fields.h"

#include "base/diagnostics.h"
#include "sources/process/loaded_modules.h"

namespace r2rscope {
namespace {

/// Of a number, by its element type; otherwise that of a pointer.
uint32_t size_of_field(Element element) {
  constexpr auto sizes = std::to_array<uint8_t>({8, 8, 1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8});
  return static_cast<size_t>(element) < sizes.size() ? sizes.at(static_cast<size_t>(element)) : sizeof(uint64_t);
}

/// A struct lies in a box of its own.
void add_box(const Contract& runtime, uint64_t cell, StaticPlace place, std::map<uint64_t, StaticPlace>& places) {
  // Its size counts the word before it and its type.
  constexpr uint32_t overhead = 2 * sizeof(uint64_t);
  if (const uint64_t box = runtime.memory().pointer(cell); box != 0) {
    place.size =
        runtime.read<uint32_t>(runtime.memory().pointer(box) & ~uint64_t{7}, "MethodTable.BaseSize") - overhead;
    places.emplace(box + sizeof(uint64_t), place);
  }
}

void add_static_places(const Contract& runtime, const PublishedTypes& types, uint64_t type,
                       std::map<uint64_t, StaticPlace>& places) {
  using enum StaticPlace::Kind;
  constexpr uint32_t has_statics = 2;
  const uint64_t auxiliary = runtime.pointer(type, "MethodTable.AuxiliaryData");
  places.emplace(auxiliary + runtime.offset("MethodTableAuxiliaryData.Flags"), StaticPlace{initialized_flag, type});
  if ((runtime.read<uint32_t>(type, "MethodTable.MTFlags2") & has_statics) == 0) {
    return;
  }
  const uint64_t info = auxiliary - runtime.size_of("DynamicStaticsInfo");
  places.emplace(info, StaticPlace{statics_info, type, {}, 2 * sizeof(uint64_t)});
  const uint64_t mask = runtime.global("StaticsPointerMask");
  for (const FieldDesc& each : fields_of(runtime, types, type)) {
    const bool is_collected = each.element == Element::class_type || each.element == Element::value_type;
    const uint64_t base =
        runtime.pointer(info, is_collected ? "DynamicStaticsInfo.GCStatics" : "DynamicStaticsInfo.NonGCStatics") & mask;
    if (each.is_static && !each.lies_elsewhere && base != 0) {
      const StaticPlace place{field, type, each.token, size_of_field(each.element)};
      places.emplace(base + each.offset, place);
      if (each.element == Element::value_type) {
        succeeds([&] { add_box(runtime, base + each.offset, place, places); });
      }
    }
  }
}

} // namespace

std::vector<FieldDesc> fields_of(const Contract& runtime, const PublishedTypes& types, uint64_t type) {
  // FieldDesc in the runtime's field.h, which is the same in .NET 10, where it is not published.
  struct StoredField {
    uint64_t type = 0;
    uint32_t row_and_flags = 0;
    uint32_t offset_and_element = 0;
  };
  constexpr uint32_t is_static = 1U << 24;
  constexpr uint32_t is_thread_static_or_data = 3U << 25;
  constexpr unsigned offset_bits = 27;
  const uint64_t type_class = types.class_of(type);
  const uint64_t parent = runtime.pointer(type, "MethodTable.ParentMethodTable");
  const auto instance_fields = [&](uint64_t of) { return runtime.read<uint16_t>(of, "EEClass.NumInstanceFields"); };
  const int count = instance_fields(type_class) - (parent != 0 ? instance_fields(types.class_of(parent)) : 0) +
                    runtime.read<uint16_t>(type_class, "EEClass.NumStaticFields");
  const uint64_t size = runtime.has("FieldDesc.!") ? runtime.size_of("FieldDesc") : sizeof(StoredField);
  std::vector<FieldDesc> fields;
  for (uint64_t at = runtime.pointer(type_class, "EEClass.FieldDescList"); std::ssize(fields) < count; at += size) {
    const auto word = [&](std::string_view field, uint64_t otherwise) {
      return runtime.memory().read<uint32_t>(at + (runtime.has(field) ? runtime.offset(field) : otherwise));
    };
    const uint32_t first = word("FieldDesc.DWord1", offsetof(StoredField, row_and_flags));
    const uint32_t second = word("FieldDesc.DWord2", offsetof(StoredField, offset_and_element));
    fields.push_back({at, make_token(Table::field, first % is_static), second % (1U << offset_bits),
                      static_cast<Element>(second >> offset_bits), (first & is_static) != 0,
                      (first & is_thread_static_or_data) != 0});
  }
  return fields;
}

std::map<uint64_t, StaticPlace> find_static_places(const Contract& runtime, const PublishedTypes& types) {
  std::map<uint64_t, StaticPlace> places;
  for (const uint64_t module : loaded_modules(runtime)) {
    std::vector<uint64_t> loaded;
    succeeds([&] { loaded = loaded_types_of(runtime, module); });
    for (const uint64_t type : loaded) {
      // The others are pointers and the like.
      if (type % sizeof(uint64_t) == 0) {
        succeeds([&] { add_static_places(runtime, types, type, places); });
      }
    }
  }
  return places;
}

} // namespace r2rscope
