#include "formats/r2r/fixup_kinds.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

using enum FixupPayload;

constexpr auto kinds = std::to_array<FixupKind>({
    {0x07, "ThisObjDictionaryLookup", type_and_lookup, "lookup(this) ", ""},
    {0x08, "TypeDictionaryLookup", lookup, "lookup(type) ", ""},
    {0x09, "MethodDictionaryLookup", lookup, "lookup(method) ", ""},
    {0x10, "TypeHandle", type, "typeof(", ")"},
    {0x11, "MethodHandle", method, "methodof(", ")"},
    {0x12, "FieldHandle", field, "fieldof(", ")"},
    {0x13, "MethodEntry", method, "", ""},
    {0x14, "MethodEntry_DefToken", method_def_row, "", ""},
    {0x15, "MethodEntry_RefToken", member_ref_row, "", ""},
    {0x16, "VirtualEntry", method, "virtual ", ""},
    {0x17, "VirtualEntry_DefToken", method_def_row, "virtual ", ""},
    {0x18, "VirtualEntry_RefToken", member_ref_row, "virtual ", ""},
    {0x19, "VirtualEntry_Slot", slot_and_type, "virtual ", ""},
    {0x1a, "Helper", helper, "helper ", ""},
    {0x1b, "StringHandle", string, "", ""},
    {0x1c, "NewObject", type, "new ", ""},
    {0x1d, "NewArray", type, "new ", ""},
    {0x1e, "IsInstanceOf", type, "as ", ""},
    {0x1f, "ChkCast", type, "cast to ", ""},
    {0x20, "FieldAddress", field, "&", ""},
    {0x21, "CctorTrigger", type, "static constructor of ", ""},
    {0x22, "StaticBaseNonGC", type, "statics of ", ""},
    {0x23, "StaticBaseGC", type, "GC statics of ", ""},
    {0x24, "ThreadStaticBaseNonGC", type, "thread statics of ", ""},
    {0x25, "ThreadStaticBaseGC", type, "GC thread statics of ", ""},
    {0x26, "FieldBaseOffset", type, "first field offset of ", ""},
    {0x27, "FieldOffset", field, "offsetof(", ")"},
    {0x28, "TypeDictionary", type, "dictionary of ", ""},
    {0x29, "MethodDictionary", method, "dictionary of ", ""},
    {0x2a, "Check_TypeLayout", type_layout, "check layout of ", ""},
    {0x2b, "Check_FieldOffset", offset_and_field, "check offset of ", ""},
    {0x2c, "DelegateCtor", method_and_type, "new ", ""},
    {0x2d, "DeclaringTypeHandle", declaring_type, "declaring type ", ""},
    {0x2e, "IndirectPInvokeTarget", method, "&pinvoke ", ""},
    {0x2f, "PInvokeTarget", method, "pinvoke ", ""},
    {0x30, "Check_InstructionSetSupport", instruction_sets, "check instruction sets", ""},
    {0x31, "Verify_FieldOffset", two_offsets_and_field, "verify offset of ", ""},
    {0x32, "Verify_TypeLayout", type_layout, "verify layout of ", ""},
    {0x33, "Check_VirtualFunctionOverride", virtual_override, "check override of ", ""},
    {0x34, "Verify_VirtualFunctionOverride", virtual_override, "verify override of ", ""},
    {0x35, "Check_IL_Body", il_body, "check IL of ", ""},
    {0x36, "Verify_IL_Body", il_body, "verify IL of ", ""},
    {0x37, "Continuation_Layout", type_layout, "continuation layout of ", ""},
    {0x38, "ResumptionStubEntryPoint", code_address, "resumption stub at ", ""},
    {0x39, "InjectStringThunks", string_thunks, "string thunks", ""},
    {0x3a, "StoreMultiCallableAddrOfCode", two_addresses, "store address of ", ""},
});

} // namespace

const FixupKind* find_fixup_kind(uint8_t number) {
  const auto* found = std::ranges::lower_bound(kinds, number, {}, &FixupKind::number);
  return found != kinds.end() && found->number == number ? found : nullptr;
}

} // namespace r2rscope
