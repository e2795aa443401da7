#include "arch/x86/gc_liveness.h"
#include "arch/x86/x86.h"

#include <algorithm>
#include <array>
#include <bit>

namespace r2rscope::x86 {
namespace {

struct FlagKey {
  uint32_t flag = 0;
  Key key;
  std::string_view brief;
};

constexpr auto flag_keys = std::to_array<FlagKey>({
    {GcHeader::ebp_frame, {"ebp_frame", "EbpFrame"}},
    {GcHeader::interruptible, {"fully_interruptible", "FullyInterruptible"}},
    {GcHeader::double_aligned, {"double_aligned", "DoubleAlign"}, "double-aligned"},
    {GcHeader::security_object, {"security_object", "SecurityCheckObject"}},
    {GcHeader::handlers, {"has_handlers", "ExceptionHandlers"}},
    {GcHeader::localloc, {"localloc", "Localloc"}, "localloc"},
    {GcHeader::edit_and_continue, {"edit_and_continue", "EditAndContinue"}},
    {GcHeader::vararg, {"vararg", "IsVarArg"}, "vararg"},
    {GcHeader::profiler_callbacks, {"profiler_callbacks", "ProfilerCallbacks"}},
});

/// By the header's lowest four flags.
constexpr std::array<std::string_view, 16> saved_register_names{
    "none", "edi",     "esi",     "edi esi",     "ebx",     "edi ebx",     "esi ebx",     "edi esi ebx",
    "ebp",  "edi ebp", "esi ebp", "edi esi ebp", "ebx ebp", "edi ebx ebp", "esi ebx ebp", "edi esi ebx ebp",
};

void describe_frame(const GcHeader& header, std::vector<Property>& properties) {
  static constexpr Key prolog_key{"prolog_size", "PrologSize", Style::hex};
  static constexpr Key epilog_key{"epilog_size", "EpilogSize", Style::hex};
  static constexpr Key saved_key{"saved_registers", "CalleeSavedRegs", Style::upper};
  static constexpr Key locals_key{"locals_size", "LocalsSize"};
  static constexpr Key frame_key{"frame_size", "FrameSize"};
  static constexpr Key arguments_key{"arguments_size", "ArgumentsSize"};
  static constexpr Key cookie_key{"gs_cookie_slot", "GSCookieStackSlot"};
  static constexpr Key reverse_pinvoke_key{"reverse_pinvoke_slot", "ReversePInvokeFrameStackSlot"};
  const uint32_t saved = header.flags & 0xf;
  const int64_t word = word_size;
  properties.push_back(Property::number(prolog_key, header.prolog_size));
  properties.push_back(Property::number(epilog_key, header.epilog_size));
  properties.push_back(Property::string(saved_key, saved_register_names.at(saved)));
  properties.push_back(Property::number(locals_key, header.frame_words * word));
  properties.push_back(
      Property::number(frame_key, (header.frame_words * word) + (std::popcount(saved) * word), "frame size"));
  properties.push_back(Property::number(arguments_key, header.argument_words * word));
  const int64_t direction = header.has(GcHeader::ebp_frame) ? -1 : 1;
  if (header.gs_cookie) {
    properties.push_back(Property::number(cookie_key, direction * *header.gs_cookie));
  }
  if (header.reverse_pinvoke_frame) {
    properties.push_back(Property::number(reverse_pinvoke_key, direction * *header.reverse_pinvoke_frame));
  }
}

} // namespace

void describe_gc_header(const GcTables& tables, bool has_funclets, const GcFormat& format,
                        std::vector<Property>& properties) {
  static constexpr Key version_key{"version", "Version"};
  static constexpr Key return_kind_key{"return_kind", "ReturnKind"};
  static constexpr Key async_key{"async", "IsAsync"};
  static constexpr Key context_key{"generics_context_kind", "GenericsInstContextKind"};
  static constexpr Key synchronized_key{"synchronized", "Synchronized"};
  static constexpr Key lock_start_key{"synchronized_start", "SyncStartOffset", Style::hex};
  static constexpr Key lock_end_key{"synchronized_end", "SyncEndOffset", Style::hex};
  static constexpr Key this_key{"this_register", "ThisRegister", Style::upper};
  static constexpr std::array<std::string_view, 4> return_kinds{"RT_Scalar", "RT_Object", "RT_ByRef", "RT_Float"};
  const GcHeader& header = tables.header;
  properties.push_back(Property::number(version_key, format.version));
  if (format.has_reverse_pinvoke) {
    const std::string_view kind = return_kinds.at(static_cast<size_t>(header.return_kind));
    properties.push_back(Property::string(return_kind_key, kind, "returns"));
  }
  describe_frame(header, properties);
  for (const auto& [flag, key, brief] : flag_keys) {
    if (header.has(flag)) {
      properties.push_back(Property::flag(key, true, brief));
    }
  }
  if (header.is_async) {
    properties.push_back(Property::flag(async_key, true, "async"));
  }
  if (header.has(GcHeader::generics_context)) {
    const std::string_view kind = header.has(GcHeader::context_is_method) ? "MethodDesc" : "MethodTable";
    properties.push_back(Property::string(context_key, kind, "generic context"));
  }
  if (header.synchronized) {
    properties.push_back(Property::flag(synchronized_key, true, "synchronized"));
    if (!has_funclets) {
      properties.push_back(Property::number(lock_start_key, header.synchronized->start));
      properties.push_back(Property::number(lock_end_key, header.synchronized->end));
    }
  }
  const auto holder = std::ranges::find(tables.events, PointerEvent::Kind::this_register, &PointerEvent::kind);
  if (holder != tables.events.end()) {
    properties.push_back(Property::string(this_key, architecture().register_name(holder->reg), "this in"));
  }
}

} // namespace r2rscope::x86
