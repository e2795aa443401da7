#include "arch/x64/unwind_info.h"

#include "arch/x64/x64.h"
#include "base/readers.h"
#include "base/writers.h"

#include <array>

namespace r2rscope::x64 {
namespace {

struct OpFormat {
  std::string_view name;
  /// Further 16-bit slots, which hold the value divided by `unit`.
  uint8_t extra_slots = 0;
  uint8_t unit = 1;
};

constexpr auto op_formats = std::to_array<OpFormat>({
    {"UWOP_PUSH_NONVOL"},
    {"UWOP_ALLOC_LARGE", 1, 8},
    {"UWOP_ALLOC_SMALL"},
    {"UWOP_SET_FPREG"},
    {"UWOP_SAVE_NONVOL", 1, 8},
    {"UWOP_SAVE_NONVOL_FAR", 2},
    {"UWOP_EPILOG", 1},
    {"UWOP_SPARE_CODE", 2},
    {"UWOP_SAVE_XMM128", 1, 16},
    {"UWOP_SAVE_XMM128_FAR", 2},
    {"UWOP_PUSH_MACHFRAME"},
    {"UWOP_SET_FPREG_LARGE", 2, 16},
});

OpFormat format_of(const UnwindOperation& operation) {
  const OpFormat& format = op_formats.at(static_cast<size_t>(operation.op));
  return operation.op == UnwindOp::allocate_large && operation.info != 0 ? OpFormat{format.name, 2} : format;
}

constexpr std::array<std::string_view, 8> flag_texts{
    "0x00",           "0x01 EHANDLER",           "0x02 UHANDLER",           "0x03 EHANDLER UHANDLER",
    "0x04 CHAININFO", "0x05 EHANDLER CHAININFO", "0x06 UHANDLER CHAININFO", "0x07 EHANDLER UHANDLER CHAININFO",
};

constexpr Key version_key{"version", "Version"};
constexpr Key flags_key{"flags", "Flags"};
constexpr Key prolog_key{"prolog_size", "SizeOfProlog", Style::hex4};
constexpr Key slots_key{"code_slots", "CountOfUnwindCodes"};
constexpr Key frame_register_key{"frame_register", "FrameRegister", Style::upper};
constexpr Key frame_offset_key{"frame_offset", "FrameOffset", Style::hex};
constexpr Key parent_key{"parent_rva", "ChainedFunctionRVA", Style::address};

void read_operation(ByteReader& slots, UnwindOperation& operation) {
  operation.prolog_offset = slots.byte();
  const uint8_t packed = slots.byte();
  if ((packed & 0xfU) >= op_formats.size()) {
    slots.bytes().fail(slots.position() - 1, "has the unknown operation ", packed & 0xf);
  }
  operation.op = static_cast<UnwindOp>(packed & 0xf);
  operation.info = packed >> 4;
  const OpFormat format = format_of(operation);
  if (format.extra_slots > 0) {
    operation.value =
        (format.extra_slots == 1 ? slots.read<uint16_t>() : slots.read<uint32_t>()) * uint32_t{format.unit};
  } else if (operation.op == UnwindOp::allocate_small) {
    operation.value = (operation.info + 1U) * 8;
  }
}

void write_operation(ByteWriter& slots, const UnwindOperation& operation) {
  if (static_cast<size_t>(operation.op) >= op_formats.size() || operation.info > 15) {
    fail(Problem::usage, "x64 unwind info has no operation ", static_cast<unsigned>(operation.op), " with the operand ",
         unsigned{operation.info});
  }
  const OpFormat format = format_of(operation);
  const uint32_t stored = operation.value / format.unit;
  const uint32_t implied = operation.op == UnwindOp::allocate_small ? (operation.info + 1U) * 8 : 0;
  if (format.extra_slots == 0
          ? operation.value != implied
          : operation.value % format.unit != 0 || (format.extra_slots == 1 && stored > UINT16_MAX)) {
    fail(Problem::usage, format.name, " cannot hold the value ", operation.value);
  }
  slots.byte(operation.prolog_offset);
  slots.byte(static_cast<uint8_t>(static_cast<unsigned>(operation.op) | (unsigned{operation.info} << 4U)));
  for (unsigned slot = 0; slot < format.extra_slots; ++slot) {
    slots.write(static_cast<uint16_t>(stored >> (16 * slot)));
  }
}

void describe(const UnwindOperation& operation, const UnwindInfo& info, UnwindCode& code) {
  code.offset = operation.prolog_offset;
  code.op = format_of(operation).name;
  switch (operation.op) {
  case UnwindOp::push_nonvolatile: code.registers = set_of(Register{operation.info}); break;
  case UnwindOp::allocate_large:
  case UnwindOp::allocate_small: code.bytes = operation.value; break;
  case UnwindOp::set_frame:
  case UnwindOp::set_frame_large:
    code.registers = set_of(Register{info.frame_register});
    code.stack_offset = operation.op == UnwindOp::set_frame ? info.frame_offset : operation.value;
    break;
  case UnwindOp::save_nonvolatile:
  case UnwindOp::save_nonvolatile_far:
    code.registers = set_of(Register{operation.info});
    code.stack_offset = operation.value;
    break;
  case UnwindOp::save_xmm:
  case UnwindOp::save_xmm_far:
    code.registers = set_of(make_register(first_xmm + operation.info));
    code.stack_offset = operation.value;
    break;
  default: break;
  }
}

/// Reads all but the operations, and returns their bytes.
Bytes read_outline(ByteReader& reader, UnwindInfo& info) {
  const auto header = reader.read<std::array<uint8_t, 4>>();
  info.version = header[0] & 7;
  info.flags = header[0] >> 3;
  if ((info.version != 1 && info.version != 2) || info.flags >= flag_texts.size()) {
    reader.bytes().fail(0, "has the unknown version and flags ", Hex{header[0]});
  }
  info.prolog_size = header[1];
  info.frame_register = header[3] & 0xf;
  info.frame_offset = header[3] & 0xf0;
  const Bytes slots = reader.take(uint64_t{header[2]} * 2);
  reader.seek(align_up(reader.position(), 4));
  if ((info.flags & UnwindInfo::chained_flag) != 0) {
    info.parent = reader.read<RuntimeFunction>();
  } else if ((info.flags & UnwindInfo::handler_flags) != 0) {
    info.personality = reader.read<Rva>();
  }
  return slots;
}

} // namespace

UnwindInfo decode_unwind_info(Bytes record) {
  ByteReader reader(record.as("unwind info"));
  UnwindInfo info;
  ByteReader slots(read_outline(reader, info));
  info.operations.reserve(slots.remaining() / 2);
  while (!slots.at_end()) {
    read_operation(slots, info.operations.emplace_back());
  }
  return info;
}

UnwindExtent measure_unwind_info(Bytes record) {
  ByteReader reader(record.as("unwind info"));
  UnwindInfo info;
  read_outline(reader, info);
  return {static_cast<uint32_t>(reader.position()), info.personality};
}

std::vector<uint8_t> encode_unwind_info(const UnwindInfo& info) {
  ByteWriter slots;
  for (const UnwindOperation& operation : info.operations) {
    write_operation(slots, operation);
  }
  if ((info.version != 1 && info.version != 2) || info.flags >= flag_texts.size() || info.frame_register > 15 ||
      info.frame_offset % 16 != 0 || slots.size() / 2 > UINT8_MAX) {
    fail(Problem::usage, "x64 unwind info cannot hold this version, these flags, this frame or so many operations");
  }
  const bool is_chained = (info.flags & UnwindInfo::chained_flag) != 0;
  if (info.parent.has_value() != is_chained ||
      info.personality.has_value() != (!is_chained && (info.flags & UnwindInfo::handler_flags) != 0)) {
    fail(Problem::usage, "the flags of x64 unwind info must say whether it has a parent or a personality routine");
  }
  ByteWriter record;
  record.reserve(slots.size() + 8 + sizeof(RuntimeFunction));
  record.byte(static_cast<uint8_t>(info.version | (info.flags << 3U)));
  record.byte(info.prolog_size);
  record.byte(static_cast<uint8_t>(slots.size() / 2));
  record.byte(info.frame_register | info.frame_offset);
  record.append(slots.bytes());
  record.align(4);
  if (info.parent) {
    record.write(*info.parent);
  } else if (info.personality) {
    record.write(*info.personality);
  }
  return record.take();
}

Unwind describe(const UnwindInfo& info) {
  Unwind unwind;
  uint32_t slots = 0;
  unwind.codes.reserve(info.operations.size());
  for (const UnwindOperation& operation : info.operations) {
    describe(operation, info, unwind.codes.emplace_back());
    slots += 1U + format_of(operation).extra_slots;
  }
  const bool has_frame = info.frame_register != 0;
  unwind.header = {
      Property::number(version_key, info.version, "version"),
      Property::described(flags_key, info.flags, flag_texts.at(info.flags), "flags"),
      Property::number(prolog_key, info.prolog_size),
      Property::number(slots_key, slots),
      Property::string(frame_register_key,
                       has_frame ? architecture().register_name(Register{info.frame_register}) : "none",
                       "frame register"),
      Property::number(frame_offset_key, info.frame_offset),
  };
  if (info.parent) {
    unwind.header.push_back(Property::number(parent_key, raw(info.parent->begin)));
  }
  unwind.personality = info.personality;
  unwind.size =
      4 + align_up(slots * 2, 4) + (info.personality ? 4 : 0) + (info.parent ? uint32_t{sizeof(RuntimeFunction)} : 0);
  return unwind;
}

} // namespace r2rscope::x64
