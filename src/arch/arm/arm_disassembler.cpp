#include "arch/arm/arm_disassembler.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <map>

namespace r2rscope::arm {
namespace {

/// Keeps memory flat on huge images.
constexpr size_t most_arm_forms = size_t{1} << 18;
/// Marks the cache key of a form's twin that hides an address.
constexpr uint64_t hidden_key = uint64_t{1} << 63;

} // namespace

ArmDisassemblerBase::ArmDisassemblerBase(const AddressMap& addresses, const DisassemblerOptions& options,
                                         const LlvmTarget& target, const TrackerRules& rules)
    : llvm_(load_llvm_decoder(target)), options_(options),
      tracker_(addresses, rules, options.follows_absolute_addresses) {}

void ArmDisassemblerBase::decode(std::span<const CodeRange> functions) {
  if (forms_.size() > most_arm_forms) {
    forget_forms();
    effects_.clear();
    cache_ = {};
  }
  inline_data_.clear();
  decode_around_data(functions);
  find_inline_data(functions);
  if (!inline_data_.empty()) {
    decode_around_data(functions);
  }
  if (options_.hides_addresses) {
    std::ranges::for_each(tracker_.address_parts(), [&](uint32_t index) { hide_address(instructions_[index]); });
  }
}

void ArmDisassemblerBase::decode_around_data(std::span<const CodeRange> functions) {
  instructions_.clear();
  jump_tables_.clear();
  auto data = inline_data_.begin();
  for (const CodeRange& function : functions) {
    uint32_t done = 0;
    for (; data != inline_data_.end() && data->rva - function.rva < function.bytes.size(); ++data) {
      const uint32_t start = data->rva - function.rva;
      decode_run(function.rva + done, function.bytes.slice(done, start - done).span());
      done = start;
      for (Bytes rest = function.bytes.clip(start, data->size); !rest.empty();) {
        const auto size = static_cast<uint32_t>(std::bit_floor(std::min(rest.size(), sizeof(uint32_t))));
        instructions_.push_back({function.rva + done, {}, add_data_form(rest.slice(0, size).span(), Flow::data)});
        rest = rest.from(size);
        done += size;
      }
    }
    decode_run(function.rva + done, function.bytes.from(done).span());
  }
  tracker_.track(*this, functions, effects_, instructions_, jump_tables_);
}

/// Data follows the code that uses it. What seems to be a use, but lies in data itself, is not one.
void ArmDisassemblerBase::find_inline_data(std::span<const CodeRange> functions) {
  std::map<Rva, uint32_t> found;
  const auto is_data = [&](Rva rva) {
    const auto after = found.upper_bound(rva);
    return after != found.begin() && rva - std::prev(after)->first < std::prev(after)->second;
  };
  const auto add = [&](Rva rva, uint32_t size) {
    const auto after = std::ranges::upper_bound(functions, rva, {}, &CodeRange::rva);
    if (after != functions.begin() && rva - (after - 1)->rva < (after - 1)->bytes.size() && size > 0) {
      found[rva] = std::max(found[rva], size);
    }
  };
  for (const JumpTable& table : jump_tables_) {
    add(table.rva, static_cast<uint32_t>(table.targets.size() * table.entry_size));
  }
  for (const Instruction& instruction : instructions_) {
    if (instruction.use == TargetUse::memory && instruction.target > instruction.rva &&
        instruction.target <= instructions_.back().rva && !is_data(instruction.rva)) {
      add(instruction.target, form(instruction).data_size);
    }
  }
  for (const auto& [rva, size] : found) {
    if (!inline_data_.empty() && inline_data_.back().contains(rva)) {
      inline_data_.back().size = std::max(inline_data_.back().size, rva + size - inline_data_.back().rva);
    } else {
      inline_data_.push_back({rva, size});
    }
  }
}

InstructionForm ArmDisassemblerBase::start_form(Word word, bool has_target) {
  std::string_view text = decoded_.text;
  InstructionForm form{.reads = decoded_.reads, .writes = decoded_.writes, .size = word.size};
  form.mnemonic_size = static_cast<uint8_t>(std::min(text.find(' '), text.size()));
  form.is_padding = text.starts_with("nop");
  if (has_target) {
    text = text.substr(0, text.rfind(' ') + 1);
    form.name_position = static_cast<uint8_t>(text.size());
  }
  const size_t start = form_text_.size();
  form.text = (form_text_ << text).since(start);
  return form;
}

/// LLVM undoes the many encodings of a constant, so its text has the value.
void ArmDisassemblerBase::find_immediate(const InstructionForm& form, std::optional<uint8_t> inserts_at) {
  constexpr std::string_view prefix = "#0x";
  const std::string_view text = decoded_.text;
  const size_t start = text.find(prefix);
  if (start == std::string_view::npos || form.memory_base != Register::none || form.holds_address()) {
    return;
  }
  Immediate found{.position = static_cast<uint8_t>(start), .shift = inserts_at.value_or(0)};
  const char* end =
      std::from_chars(text.data() + start + prefix.size(), text.data() + text.size(), found.value, 16).ptr;
  found.text_size = static_cast<uint8_t>(end - (text.data() + start));
  if (inserts_at) {
    found.use = Immediate::Use::insert;
  } else if (form.reads == 0 && form.writes != 0) {
    found.use = Immediate::Use::load;
  }
  note_immediate(found);
}

uint32_t ArmDisassemblerBase::add_form(const InstructionForm& form, const Effect& effect) {
  forms_.push_back(form);
  effects_.push_back(effect);
  return static_cast<uint32_t>(forms_.size() - 1);
}

uint32_t ArmDisassemblerBase::add_data_form(std::span<const uint8_t> bytes, Flow flow) {
  constexpr std::array<std::string_view, 3> directives{".byte", ".short", ".long"};
  const std::string_view directive = directives.at(bytes.size() / 2);
  uint32_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  const size_t start = form_text_.size();
  form_text_ << directive << ' ' << Hex{value, static_cast<unsigned>(bytes.size() * 2)};
  return add_form({.text = form_text_.since(start),
                   .size = static_cast<uint8_t>(bytes.size()),
                   .mnemonic_size = static_cast<uint8_t>(directive.size()),
                   .flow = flow},
                  {});
}

/// `add x11, x11, #0x5b0` becomes `add x11, x11, #addr`.
void ArmDisassemblerBase::hide_address(Instruction& instruction) {
  instruction.form = cached_form(hidden_key | instruction.form, [&] {
    InstructionForm twin = form(instruction);
    const Effect effect = effects_[instruction.form];
    const std::string text(form_text_.view(twin.text));
    const size_t start = form_text_.size();
    // An offset of zero is not printed.
    form_text_ << std::string_view(text).substr(0, text.find_first_of("#]"));
    if (twin.memory_base != Register::none) {
      form_text_ << (text.find('#') == std::string::npos ? ", #addr]" : "#addr]");
    } else {
      form_text_ << "#addr";
    }
    twin.text = form_text_.since(start);
    twin.name_position = InstructionForm::no_position;
    twin.hides_address = true;
    return add_form(twin, effect);
  });
}

} // namespace r2rscope::arm
