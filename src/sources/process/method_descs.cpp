#include "sources/process/method_descs.h"

#include "base/limits.h"
#include "base/names.h"

namespace r2rscope {
namespace {

constexpr uint16_t method_kind_mask = 7;
constexpr uint16_t p_invoke_kind = 2;
constexpr uint16_t instantiated_kind = 5;
constexpr uint16_t dynamic_kind = 7;
constexpr auto method_kinds = std::to_array<std::string_view>(
    {"MethodDesc", "FCallMethodDesc", "PInvokeMethodDesc", "EEImplMethodDesc", "ArrayMethodDesc",
     "InstantiatedMethodDesc", "CLRToCOMCallMethodDesc", "DynamicMethodDesc"});

/// The optional parts follow the descriptor in this order, each if its flag is set.
constexpr uint16_t has_own_slot = 0x08;
constexpr uint16_t has_code_slot = 0x20;
constexpr uint16_t has_async_data = 0x40;
constexpr auto optional_parts = std::to_array<NamedValue>({{has_own_slot, "NonVtableSlot"},
                                                           {0x10, "MethodImpl"},
                                                           {has_code_slot, "NativeCodeSlot"},
                                                           {has_async_data, "AsyncMethodData"}});

/// `flags` has those of the parts to count.
uint64_t size_with_parts(const Contract& runtime, uint16_t flags) {
  uint64_t size = runtime.size_of(method_kinds.at(flags & method_kind_mask));
  for (const auto& [flag, part] : optional_parts) {
    size += (flags & flag) != 0 && runtime.has(concat(part, ".!")) ? runtime.size_of(part) : 0;
  }
  return size;
}

std::string_view tier_name(uint32_t tier) {
  constexpr auto names = std::to_array<std::string_view>(
      {"Tier0", "Tier1", "Tier1-OSR", "FullOpts", "Instrumented Tier0", "Instrumented Tier1"});
  return tier < names.size() ? names.at(tier) : "Unknown";
}

} // namespace

MethodDesc::MethodDesc(const Contract& runtime, uint64_t address)
    : runtime_(runtime), address_(address), flags_(runtime.read<uint16_t>(address, "MethodDesc.Flags")) {
  const uint64_t alignment = runtime.global("MethodDescAlignment");
  const auto index = runtime.read<uint8_t>(address, "MethodDesc.ChunkIndex");
  chunk_ = address - runtime.size_of("MethodDescChunk") - (index * alignment);
  require_sound(address % sizeof(uint64_t) == 0 && index <= runtime.read<uint8_t>(chunk_, "MethodDescChunk.Size"),
                "a method lies outside its chunk");
}

uint64_t MethodDesc::type() const { return runtime_.pointer(chunk_, "MethodDescChunk.MethodTable"); }

Token MethodDesc::token() const {
  constexpr uint64_t row_bits = 24;
  const uint64_t low_bits = runtime_.global("MethodDescTokenRemainderBitCount") % row_bits;
  const uint32_t low = runtime_.read<uint16_t>(address_, "MethodDesc.Flags3AndTokenRemainder") % (1U << low_bits);
  const uint32_t high = runtime_.read<uint16_t>(chunk_, "MethodDescChunk.FlagsAndTokenRange");
  return make_token(Table::method_def, is_dynamic() ? 0 : ((high << low_bits) | low) % (1U << row_bits));
}

std::vector<uint64_t> MethodDesc::generic_arguments() const {
  if ((flags_ & method_kind_mask) != instantiated_kind) {
    return {};
  }
  const uint64_t dictionary = runtime_.pointer(address_, "InstantiatedMethodDesc.PerInstInfo");
  return runtime_.memory().read_pointers(
      dictionary, dictionary != 0 ? runtime_.read<uint16_t>(address_, "InstantiatedMethodDesc.NumGenericArgs") : 0);
}

bool MethodDesc::is_async_variant() const {
  constexpr uint32_t is_variant = 0x04;
  if ((flags_ & has_async_data) == 0 || !runtime_.has("AsyncMethodData.Flags")) {
    return false;
  }
  const uint64_t data = address_ + size_with_parts(runtime_, flags_ ^ has_async_data);
  return (runtime_.read<uint32_t>(data, "AsyncMethodData.Flags") & is_variant) != 0;
}

bool MethodDesc::is_dynamic() const { return (flags_ & method_kind_mask) == dynamic_kind; }

bool MethodDesc::is_p_invoke() const { return (flags_ & method_kind_mask) == p_invoke_kind; }

uint64_t MethodDesc::base_size() const { return size_with_parts(runtime_, flags_ & method_kind_mask); }

std::optional<uint64_t> MethodDesc::own_slot() const {
  return (flags_ & has_own_slot) != 0 ? std::optional(address_ + base_size()) : std::nullopt;
}

uint64_t MethodDesc::first_code() const {
  return (flags_ & has_code_slot) != 0
             ? runtime_.memory().pointer(address_ + size_with_parts(runtime_, flags_ & (has_code_slot - 1)))
             : 0;
}

/// Each body but the first has a node in a list.
std::optional<std::string_view> MethodDesc::tier_of(uint64_t code) const {
  constexpr uint16_t is_tiered = 0x8000;
  constexpr std::string_view node_tier = "NativeCodeVersionNode.OptimizationTier";
  constexpr std::string_view first_tier = "MethodDescCodeData.OptimizationTier";
  // .NET 10 has it at the same place, but does not say so.
  const uint64_t tier_offset = runtime_.has(node_tier) ? runtime_.offset(node_tier) : 36;
  if ((runtime_.read<uint16_t>(address_, "MethodDesc.Flags3AndTokenRemainder") & is_tiered) == 0) {
    return std::nullopt;
  }
  const uint64_t data = runtime_.pointer(address_, "MethodDesc.CodeData");
  const uint64_t versions = data != 0 ? runtime_.pointer(data, "MethodDescCodeData.VersioningState") : 0;
  uint64_t node = versions != 0 ? runtime_.pointer(versions, "MethodDescVersioningState.NativeCodeVersionNode") : 0;
  uint32_t awaited_tier = UINT32_MAX;
  for (size_t count = 0; node != 0; node = runtime_.pointer(node, "NativeCodeVersionNode.Next")) {
    require_sound(++count <= limits::code_versions, "a method's list of versions has no end");
    const uint64_t published = runtime_.pointer(node, "NativeCodeVersionNode.NativeCode");
    const auto tier = runtime_.memory().read<uint32_t>(node + tier_offset);
    if (published == code) {
      return tier_name(tier);
    }
    awaited_tier = published == 0 ? tier : awaited_tier;
  }
  // A later body is in the heap for a moment before its node points to it.
  if (const uint64_t first = first_code(); first != 0 && first != code) {
    return tier_name(awaited_tier);
  }
  if (!runtime_.has(first_tier)) {
    return tier_name(UINT32_MAX);
  }
  // It is set only if the JIT did not do as it was asked.
  const uint32_t tier = data != 0 ? runtime_.read<uint32_t>(data, first_tier) : UINT32_MAX;
  return tier_name(tier == UINT32_MAX ? 0 : tier);
}

std::optional<uint64_t> method_in_slot(const Contract& runtime, uint64_t type_class, uint32_t slot) {
  size_t count = 0;
  for (uint64_t chunk = runtime.pointer(type_class, "EEClass.MethodDescChunk"); chunk != 0 && count <= UINT16_MAX;
       chunk = runtime.pointer(chunk, "MethodDescChunk.Next")) {
    uint64_t method = chunk + runtime.size_of("MethodDescChunk");
    for (int left = runtime.read<uint8_t>(chunk, "MethodDescChunk.Count"); left >= 0; --left, ++count) {
      if (runtime.read<uint16_t>(method, "MethodDesc.Slot") == slot) {
        return method;
      }
      method += size_with_parts(runtime, runtime.read<uint16_t>(method, "MethodDesc.Flags"));
    }
  }
  return std::nullopt;
}

} // namespace r2rscope
