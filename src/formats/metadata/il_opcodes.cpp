// The opcodes of ECMA-335 III.1.2.1.

#include "formats/metadata/il_body.h"

#include <array>

namespace r2rscope {
namespace {

constexpr auto il_opcodes = [] {
  using enum IlOperand;
  // clang-format off
  return std::to_array<IlOpcode>({
    {0x00, "nop"}, {0x01, "break"}, {0x02, "ldarg.0"}, {0x03, "ldarg.1"}, {0x04, "ldarg.2"}, {0x05, "ldarg.3"},
    {0x06, "ldloc.0"}, {0x07, "ldloc.1"}, {0x08, "ldloc.2"}, {0x09, "ldloc.3"}, {0x0a, "stloc.0"}, {0x0b, "stloc.1"},
    {0x0c, "stloc.2"}, {0x0d, "stloc.3"}, {0x0e, "ldarg.s", uint8}, {0x0f, "ldarga.s", uint8}, {0x10, "starg.s", uint8},
    {0x11, "ldloc.s", uint8}, {0x12, "ldloca.s", uint8}, {0x13, "stloc.s", uint8}, {0x14, "ldnull"},
    {0x15, "ldc.i4.m1"}, {0x16, "ldc.i4.0"}, {0x17, "ldc.i4.1"}, {0x18, "ldc.i4.2"}, {0x19, "ldc.i4.3"},
    {0x1a, "ldc.i4.4"}, {0x1b, "ldc.i4.5"}, {0x1c, "ldc.i4.6"}, {0x1d, "ldc.i4.7"}, {0x1e, "ldc.i4.8"},
    {0x1f, "ldc.i4.s", int8}, {0x20, "ldc.i4", int32}, {0x21, "ldc.i8", int64}, {0x22, "ldc.r4", float32},
    {0x23, "ldc.r8", float64}, {0x25, "dup"}, {0x26, "pop"}, {0x27, "jmp", method, IlFlow::stop},
    {0x28, "call", method, IlFlow::call}, {0x29, "calli", signature, IlFlow::call}, {0x2a, "ret", none, IlFlow::stop},
    {0x2b, "br.s", short_branch, IlFlow::jump}, {0x2c, "brfalse.s", short_branch, IlFlow::branch},
    {0x2d, "brtrue.s", short_branch, IlFlow::branch}, {0x2e, "beq.s", short_branch, IlFlow::branch},
    {0x2f, "bge.s", short_branch, IlFlow::branch}, {0x30, "bgt.s", short_branch, IlFlow::branch},
    {0x31, "ble.s", short_branch, IlFlow::branch}, {0x32, "blt.s", short_branch, IlFlow::branch},
    {0x33, "bne.un.s", short_branch, IlFlow::branch}, {0x34, "bge.un.s", short_branch, IlFlow::branch},
    {0x35, "bgt.un.s", short_branch, IlFlow::branch}, {0x36, "ble.un.s", short_branch, IlFlow::branch},
    {0x37, "blt.un.s", short_branch, IlFlow::branch}, {0x38, "br", branch, IlFlow::jump},
    {0x39, "brfalse", branch, IlFlow::branch}, {0x3a, "brtrue", branch, IlFlow::branch},
    {0x3b, "beq", branch, IlFlow::branch}, {0x3c, "bge", branch, IlFlow::branch}, {0x3d, "bgt", branch, IlFlow::branch},
    {0x3e, "ble", branch, IlFlow::branch}, {0x3f, "blt", branch, IlFlow::branch},
    {0x40, "bne.un", branch, IlFlow::branch}, {0x41, "bge.un", branch, IlFlow::branch},
    {0x42, "bgt.un", branch, IlFlow::branch}, {0x43, "ble.un", branch, IlFlow::branch},
    {0x44, "blt.un", branch, IlFlow::branch}, {0x45, "switch", switch_table, IlFlow::branch}, {0x46, "ldind.i1"},
    {0x47, "ldind.u1"}, {0x48, "ldind.i2"}, {0x49, "ldind.u2"}, {0x4a, "ldind.i4"}, {0x4b, "ldind.u4"},
    {0x4c, "ldind.i8"}, {0x4d, "ldind.i"}, {0x4e, "ldind.r4"}, {0x4f, "ldind.r8"}, {0x50, "ldind.ref"},
    {0x51, "stind.ref"}, {0x52, "stind.i1"}, {0x53, "stind.i2"}, {0x54, "stind.i4"}, {0x55, "stind.i8"},
    {0x56, "stind.r4"}, {0x57, "stind.r8"}, {0x58, "add"}, {0x59, "sub"}, {0x5a, "mul"}, {0x5b, "div"},
    {0x5c, "div.un"}, {0x5d, "rem"}, {0x5e, "rem.un"}, {0x5f, "and"}, {0x60, "or"}, {0x61, "xor"}, {0x62, "shl"},
    {0x63, "shr"}, {0x64, "shr.un"}, {0x65, "neg"}, {0x66, "not"}, {0x67, "conv.i1"}, {0x68, "conv.i2"},
    {0x69, "conv.i4"}, {0x6a, "conv.i8"}, {0x6b, "conv.r4"}, {0x6c, "conv.r8"}, {0x6d, "conv.u4"}, {0x6e, "conv.u8"},
    {0x6f, "callvirt", method, IlFlow::call}, {0x70, "cpobj", type}, {0x71, "ldobj", type}, {0x72, "ldstr", string},
    {0x73, "newobj", method, IlFlow::call}, {0x74, "castclass", type}, {0x75, "isinst", type}, {0x76, "conv.r.un"},
    {0x79, "unbox", type}, {0x7a, "throw", none, IlFlow::stop}, {0x7b, "ldfld", field}, {0x7c, "ldflda", field},
    {0x7d, "stfld", field}, {0x7e, "ldsfld", field}, {0x7f, "ldsflda", field}, {0x80, "stsfld", field},
    {0x81, "stobj", type}, {0x82, "conv.ovf.i1.un"}, {0x83, "conv.ovf.i2.un"}, {0x84, "conv.ovf.i4.un"},
    {0x85, "conv.ovf.i8.un"}, {0x86, "conv.ovf.u1.un"}, {0x87, "conv.ovf.u2.un"}, {0x88, "conv.ovf.u4.un"},
    {0x89, "conv.ovf.u8.un"}, {0x8a, "conv.ovf.i.un"}, {0x8b, "conv.ovf.u.un"}, {0x8c, "box", type},
    {0x8d, "newarr", type}, {0x8e, "ldlen"}, {0x8f, "ldelema", type}, {0x90, "ldelem.i1"}, {0x91, "ldelem.u1"},
    {0x92, "ldelem.i2"}, {0x93, "ldelem.u2"}, {0x94, "ldelem.i4"}, {0x95, "ldelem.u4"}, {0x96, "ldelem.i8"},
    {0x97, "ldelem.i"}, {0x98, "ldelem.r4"}, {0x99, "ldelem.r8"}, {0x9a, "ldelem.ref"}, {0x9b, "stelem.i"},
    {0x9c, "stelem.i1"}, {0x9d, "stelem.i2"}, {0x9e, "stelem.i4"}, {0x9f, "stelem.i8"}, {0xa0, "stelem.r4"},
    {0xa1, "stelem.r8"}, {0xa2, "stelem.ref"}, {0xa3, "ldelem", type}, {0xa4, "stelem", type},
    {0xa5, "unbox.any", type}, {0xb3, "conv.ovf.i1"}, {0xb4, "conv.ovf.u1"}, {0xb5, "conv.ovf.i2"},
    {0xb6, "conv.ovf.u2"}, {0xb7, "conv.ovf.i4"}, {0xb8, "conv.ovf.u4"}, {0xb9, "conv.ovf.i8"}, {0xba, "conv.ovf.u8"},
    {0xc2, "refanyval", type}, {0xc3, "ckfinite"}, {0xc6, "mkrefany", type}, {0xd0, "ldtoken", member},
    {0xd1, "conv.u2"}, {0xd2, "conv.u1"}, {0xd3, "conv.i"}, {0xd4, "conv.ovf.i"}, {0xd5, "conv.ovf.u"},
    {0xd6, "add.ovf"}, {0xd7, "add.ovf.un"}, {0xd8, "mul.ovf"}, {0xd9, "mul.ovf.un"}, {0xda, "sub.ovf"},
    {0xdb, "sub.ovf.un"}, {0xdc, "endfinally", none, IlFlow::stop}, {0xdd, "leave", branch, IlFlow::jump},
    {0xde, "leave.s", short_branch, IlFlow::jump}, {0xdf, "stind.i"}, {0xe0, "conv.u"}, {0xfe00, "arglist"},
    {0xfe01, "ceq"}, {0xfe02, "cgt"}, {0xfe03, "cgt.un"}, {0xfe04, "clt"}, {0xfe05, "clt.un"},
    {0xfe06, "ldftn", method}, {0xfe07, "ldvirtftn", method}, {0xfe09, "ldarg", uint16}, {0xfe0a, "ldarga", uint16},
    {0xfe0b, "starg", uint16}, {0xfe0c, "ldloc", uint16}, {0xfe0d, "ldloca", uint16}, {0xfe0e, "stloc", uint16},
    {0xfe0f, "localloc"}, {0xfe11, "endfilter", none, IlFlow::stop}, {0xfe12, "unaligned.", uint8, IlFlow::prefix},
    {0xfe13, "volatile.", none, IlFlow::prefix}, {0xfe14, "tail.", none, IlFlow::prefix}, {0xfe15, "initobj", type},
    {0xfe16, "constrained.", type, IlFlow::prefix}, {0xfe17, "cpblk"}, {0xfe18, "initblk"},
    {0xfe19, "no.", uint8, IlFlow::prefix}, {0xfe1a, "rethrow", none, IlFlow::stop}, {0xfe1c, "sizeof", type},
    {0xfe1d, "refanytype"}, {0xfe1e, "readonly.", none, IlFlow::prefix},
  });
  // clang-format on
}();

constexpr auto il_opcode_index = [] {
  std::array<uint8_t, il_opcode_slots> index{};
  for (size_t each = 0; each < il_opcodes.size(); ++each) {
    index[il_opcode_slot(il_opcodes[each].code)] = static_cast<uint8_t>(each);
  }
  return index;
}();

} // namespace

constexpr std::array<uint8_t, 256> simple_il_sizes = [] {
  std::array<uint8_t, 256> sizes{};
  for (const IlOpcode& opcode : il_opcodes) {
    if (opcode.code < sizes.size() && opcode.operand != IlOperand::switch_table) {
      sizes[opcode.code] = static_cast<uint8_t>(1 + il_operand_size(opcode.operand));
    }
  }
  return sizes;
}();

const IlOpcode* find_il_opcode(uint16_t code) {
  const IlOpcode& opcode = il_opcodes[il_opcode_index[il_opcode_slot(code)]];
  return opcode.code == code ? &opcode : nullptr;
}

} // namespace r2rscope
