#include "formats/r2r/codec/packed_gc_info.h"

#include <array>

namespace r2rscope {
namespace {

constexpr Key version_key{"version", "Version"};
constexpr Key return_kind_key{"return_kind", "ReturnKind"};
constexpr Key vararg_key{"vararg", "IsVarArg"};
constexpr Key leaf_key{"report_only_leaf", "WantsReportOnlyLeaf"};
constexpr Key tail_calls_key{"has_tail_calls", "HasTailCalls"};
constexpr Key prolog_key{"prolog_size", "PrologSize", Style::hex};
constexpr Key epilog_key{"epilog_size", "EpilogSize", Style::hex};
constexpr Key security_key{"security_object_slot", "SecurityObjectStackSlot"};
constexpr Key cookie_key{"gs_cookie_slot", "GSCookieStackSlot"};
constexpr Key psp_key{"psp_sym_slot", "PSPSymStackSlot"};
constexpr Key context_kind_key{"generics_context_kind", "GenericsInstContextKind"};
constexpr Key context_key{"generics_context_slot", "GenericsInstContextStackSlot"};
constexpr Key context_base_key{"generics_context_base", "GenericsInstContextBase"};
constexpr Key edit_key{"edit_and_continue_size", "SizeOfEditAndContinuePreservedArea", Style::hex};
constexpr Key fixed_frame_key{"fixed_frame_size", "SizeOfEditAndContinueFixedStackFrame", Style::hex};
constexpr Key reverse_pinvoke_key{"reverse_pinvoke_slot", "ReversePInvokeFrameStackSlot"};
constexpr Key outgoing_key{"outgoing_area", "SizeOfStackOutgoingAndScratchArea", Style::hex};

/// Two bits for each of two result registers.
constexpr std::array<std::string_view, 16> return_kinds{
    "RT_Scalar",       "RT_Object",    "RT_ByRef",       "RT_Unset",   //
    "RT_Scalar_Obj",   "RT_Obj_Obj",   "RT_ByRef_Obj",   "RT_Illegal", //
    "RT_Scalar_ByRef", "RT_Obj_ByRef", "RT_ByRef_ByRef", "RT_Illegal", //
    "RT_Illegal",      "RT_Illegal",   "RT_Illegal",     "RT_Illegal",
};

constexpr std::array<std::string_view, 4> context_kinds{"None", "MethodTable", "MethodDesc", "This"};

} // namespace

void describe_gc_header(const PackedGcHeader& header, const GcEncoding& encoding, const Features& features,
                        std::vector<Property>& properties) {
  const auto number_if_set = [&](const Key& key, const auto& value) {
    if (value) {
      properties.push_back(Property::number(key, *value));
    }
  };
  const auto flag_if_set = [&](const Key& key, bool value) {
    if (value) {
      properties.push_back(Property::flag(key, true));
    }
  };
  properties.push_back(Property::number(version_key, features.gc.version));
  if (header.return_kind) {
    properties.push_back(Property::string(return_kind_key, return_kinds.at(*header.return_kind), "returns"));
  }
  flag_if_set(vararg_key, header.is_vararg);
  flag_if_set(encoding.flags_tail_calls ? tail_calls_key : leaf_key, header.leaf_or_tail_calls);
  number_if_set(prolog_key, header.prolog_size);
  number_if_set(epilog_key, header.epilog_size);
  number_if_set(security_key, header.security_object);
  number_if_set(cookie_key, header.gs_cookie);
  number_if_set(psp_key, header.psp_sym);
  if (header.context_kind != PackedGcHeader::Context::none) {
    const std::string_view kind = context_kinds.at(static_cast<size_t>(header.context_kind));
    properties.push_back(Property::string(context_kind_key, kind, "generic context"));
    properties.push_back(Property::number(context_key, header.context));
    properties.push_back(
        Property::string(context_base_key, features.generics_context_in_frame ? "frame" : "caller_sp"));
  }
  number_if_set(edit_key, header.edit_and_continue_size);
  number_if_set(fixed_frame_key, header.fixed_frame_size);
  number_if_set(reverse_pinvoke_key, header.reverse_pinvoke_frame);
  if (encoding.has_outgoing_area) {
    properties.push_back(Property::number(outgoing_key, header.outgoing_area));
  }
}

} // namespace r2rscope
