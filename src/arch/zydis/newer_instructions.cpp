#include "arch/zydis/newer_instructions.h"

#include "arch/process_address.h"
#include "arch/x64/x64.h"
#include "arch/x86/x86.h"
#include "base/error.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace r2rscope {
namespace {

/// Stands in for a target while LLVM prints, to show where its name belongs.
constexpr uint32_t placeholder = 0x7a5b6c4d;

Register x64_register_named(std::string_view name) {
  return x64::architecture().register_named(name.starts_with("ZMM") ? concat('x', name.substr(1)) : name);
}

Register x86_register_named(std::string_view name) {
  return x86::architecture().register_named(name.starts_with("ZMM") ? concat('x', name.substr(1)) : name);
}

/// An instruction that LLVM lacks, and one with the same operands that it has in the map 0F 38.
struct StandIn {
  std::string_view mnemonic;
  uint8_t opcode = 0;
  std::string_view known_mnemonic;
  bool reads_destination = false;
};

/// AMD's AVX512_BMM, in map 6 with no implied prefix. `bytes` become those of the stand-in.
std::optional<StandIn> substitute(const IntelEncoding& encoding, std::span<uint8_t> bytes) {
  if (encoding.map != 6 || bytes.front() != 0x62 || (bytes[2] & 3U) != 0 || (encoding.opcode & 0xfeU) != 0x80 ||
      (encoding.opcode == 0x81 && encoding.is_wide)) {
    return std::nullopt;
  }
  const StandIn stand_in = encoding.opcode == 0x81 ? StandIn{"vbitrev", 0x1c, "vpabsb"}
                                                   : StandIn{encoding.is_wide ? "vbmacxor16x16x16" : "vbmacor16x16x16",
                                                             0x0b, "vpmulhrsw", true};
  bytes[1] = (bytes[1] & 0xf8U) | 2U;
  bytes[2] |= 1U;
  bytes[4] = stand_in.opcode;
  return stand_in;
}

Flow flow_of(const IntelEncoding& encoding) {
  if (encoding.map != 0) {
    return Flow::next;
  }
  if (encoding.is(0xff, 2)) {
    return Flow::call;
  }
  const bool is_jmpabs = encoding.scheme == IntelEncoding::Scheme::rex2 && encoding.is(0xa1);
  return encoding.is(0xff, 4) || is_jmpabs ? Flow::jump : Flow::next;
}

void note_memory_operand(const std::string& intel_text, const IntelEncoding::Memory& memory, bool is_target,
                         InstructionForm& form) {
  static const RE2 size_word(R"((\w+) ptr)");
  static const RE2 displacement(R"(([+-]) 0x([0-9a-f]+)\])");
  static const RE2 scalar(R"(^\w+?s([sd])(?:2\w+)? )");
  using Size = std::pair<std::string_view, uint8_t>;
  constexpr auto sizes = std::to_array<Size>(
      {{"byte", 1}, {"word", 2}, {"dword", 4}, {"qword", 8}, {"xmmword", 16}, {"ymmword", 32}, {"zmmword", 64}});
  std::string word;
  RE2::PartialMatch(intel_text, size_word, &word);
  const auto* size = std::ranges::find(sizes, word, &Size::first);
  form.data_size = size != sizes.end() ? size->second : 0;
  if (char letter = 0; RE2::PartialMatch(intel_text, scalar, &letter) && form.data_size == (letter == 's' ? 4 : 8)) {
    form.data_kind = letter == 's' ? DataKind::float32 : DataKind::float64;
  }
  if (memory.base && !memory.index && !is_target) {
    char sign = '+';
    uint32_t distance = 0;
    RE2::PartialMatch(intel_text, displacement, &sign, RE2::Hex(&distance));
    form.memory_base = make_register(*memory.base);
    form.memory_offset = static_cast<int32_t>(sign == '-' ? 0 - distance : distance);
  }
}

/// `[rax + 4*rcx + 0x10]` becomes `[rax+rcx*4+0x10]`.
void respell(std::string& text) {
  static const RE2 spaces(" {2,}");
  static const RE2 sign(" ([+-]) ");
  static const RE2 scaled(R"((\d)\*(\w+))");
  static const RE2 relative(R"(\[rip\+)");
  RE2::GlobalReplace(&text, spaces, " ");
  RE2::GlobalReplace(&text, sign, R"(\1)");
  RE2::Replace(&text, scaled, R"(\2*\1)");
  RE2::Replace(&text, relative, "[");
}

/// False if `text` does not hold the number.
bool replace_number(std::string& text, uint64_t number, std::string_view replacement, size_t& position) {
  const std::string spelled = concat(Hex{number});
  position = text.find(spelled);
  if (position != std::string::npos) {
    text.replace(position, spelled.size(), replacement);
  }
  return position != std::string::npos;
}

} // namespace

TargetOperand NewerInstructions::target_of(const IntelEncoding& encoding, size_t relocation) {
  const auto target = [&](const IntelEncoding::Field& field, bool is_absolute, TargetUse use) {
    return TargetOperand{{encoding.size, field.offset, field.size, is_absolute}, use};
  };
  const auto is_relocated = [&](const IntelEncoding::Field& field) {
    return field.size == sizeof placeholder && field.offset == relocation;
  };
  if (const auto& memory = encoding.memory; memory && (memory->is_relative || is_relocated(memory->displacement))) {
    const bool is_exact = !encoding.is(0x8d) && !memory->base && !memory->index;
    return target(memory->displacement, !memory->is_relative, is_exact ? TargetUse::memory : TargetUse::address);
  }
  return is_relocated(encoding.immediate) ? target(encoding.immediate, true, TargetUse::address)
                                          : TargetOperand{{encoding.size}};
}

bool NewerInstructions::load() {
  if (!std::exchange(has_tried_loading_, true)) {
    LlvmTarget target = mode_ == ZydisMode::x64 ? LlvmTarget{"x86_64", "", x64_register_named}
                                                : LlvmTarget{"i386", "", x86_register_named};
    try {
      att_ = options_.syntax == Syntax::att ? load_llvm_decoder(target) : nullptr;
      target.syntax = 1;
      intel_ = load_llvm_decoder(target);
    } catch (const Error&) {
      return false; // A build without LLVM shows these few as bytes, and all else as usual.
    }
  }
  return intel_ != nullptr;
}

bool NewerInstructions::decode(std::span<const uint8_t> bytes, LlvmInstruction& intel, std::string& shown) {
  // To LLVM, a lock prefix is an instruction of its own.
  const bool is_locked = bytes.front() == 0xf0;
  bytes = bytes.subspan(is_locked ? 1 : 0);
  LlvmInstruction att;
  if (!load() || !intel_->decode(bytes, intel) || (att_ != nullptr && !att_->decode(bytes, att))) {
    return false;
  }
  shown = concat(is_locked ? "lock " : "", att_ != nullptr ? att.text : intel.text);
  return true;
}

std::optional<InstructionForm> NewerInstructions::make_form(std::span<const uint8_t> bytes,
                                                            const IntelEncoding& encoding, const TargetOperand& target,
                                                            Text& text) {
  std::array<uint8_t, IntelEncoding::longest> marked{};
  std::ranges::copy(bytes, marked.begin());
  std::memcpy(&marked.at(target.shape.field_offset), &placeholder, target.shape.field_size);
  const std::optional<StandIn> stand_in = substitute(encoding, marked);
  LlvmInstruction intel;
  std::string shown;
  if (!decode(std::span(marked).first(bytes.size()), intel, shown)) {
    return std::nullopt;
  }
  InstructionForm form{.reads = intel.reads, .writes = intel.writes, .size = encoding.size, .flow = flow_of(encoding)};
  if (stand_in) {
    RE2::Replace(&shown, concat(R"(^(\{evex\} +)?)", stand_in->known_mnemonic), std::string(stand_in->mnemonic));
    form.reads |= stand_in->reads_destination ? form.writes : 0;
  }
  if (encoding.memory) {
    note_memory_operand(intel.text, *encoding.memory, target.use != TargetUse::none, form);
  }
  // Such as `xor r16d, r16d`, which does not depend on what the register held.
  if ((encoding.is(0x31) || encoding.is(0x33)) && encoding.other == encoding.reg) {
    form.reads = 0;
  }
  respell(shown);
  size_t position = 0;
  const auto constant = static_cast<uint64_t>(encoding.immediate.value);
  form.hides_address = options_.hides_process_addresses && could_be_process_address(constant) &&
                       replace_number(shown, constant, "#addr", position);
  if (target.use != TargetUse::none && replace_number(shown, placeholder, "", position)) {
    form.name_position = static_cast<uint8_t>(position);
  }
  static const RE2 mnemonic(R"(^((?:lock |\{\w+\} )*\S+))");
  re2::StringPiece head;
  RE2::PartialMatch(shown, mnemonic, &head);
  form.mnemonic_size = static_cast<uint8_t>(head.size());
  const size_t start = text.size();
  form.text = (text << shown).since(start);
  return form;
}

InstructionForm NewerInstructions::make_undecoded_form(std::span<const uint8_t> bytes, Text& text) const {
  const std::string_view directive = options_.syntax == Syntax::att ? ".byte" : "db";
  const size_t start = text.size();
  text << directive << ' ';
  Separator comma;
  for (const uint8_t byte : bytes) {
    text << comma << Hex{byte, 2};
  }
  return {.text = text.since(start),
          .size = static_cast<uint8_t>(bytes.size()),
          .mnemonic_size = static_cast<uint8_t>(directive.size()),
          .flow = Flow::undecoded};
}

} // namespace r2rscope
