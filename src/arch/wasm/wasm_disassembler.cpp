#include "arch/wasm/wasm_disassembler.h"

#include "arch/llvm/llvm_decoder.h"
#include "base/diagnostics.h"
#include "base/limits.h"
#include "base/readers.h"
#include "formats/wasm/module.h"
#include "formats/wasm/webcil.h"

#include <algorithm>
#include <unordered_map>

namespace r2rscope::wasm {
namespace {

namespace op {
constexpr uint8_t unreachable = 0x00;
constexpr uint8_t block = 0x02;
constexpr uint8_t loop = 0x03;
constexpr uint8_t if_then = 0x04;
constexpr uint8_t if_else = 0x05;
constexpr uint8_t throw_tag = 0x08;
constexpr uint8_t throw_ref = 0x0a;
constexpr uint8_t end = 0x0b;
constexpr uint8_t br = 0x0c;
constexpr uint8_t br_if = 0x0d;
constexpr uint8_t br_table = 0x0e;
constexpr uint8_t return_values = 0x0f;
constexpr uint8_t call = 0x10;
constexpr uint8_t call_indirect = 0x11;
constexpr uint8_t return_call = 0x12;
constexpr uint8_t return_call_indirect = 0x13;
constexpr uint8_t try_table = 0x1f;
constexpr uint8_t global_get = 0x23;
constexpr uint8_t global_set = 0x24;
constexpr uint8_t first_load = 0x28;
constexpr uint8_t f32_load = 0x2a;
constexpr uint8_t f64_load = 0x2b;
constexpr uint8_t last_load = 0x35;
constexpr uint8_t i32_const = 0x41;
} // namespace op

/// What the instruction before has put on the stack, where that makes this one's operand an address. crossgen2 imports
/// the image's address as global 1, and that of its functions in the table as global 2.
enum class Base : uint8_t { none, image, table };

Base base_after(Bytes instruction) {
  if (instruction.chars() == "\x23\x01") {
    return Base::image;
  }
  return instruction.chars() == "\x23\x02" ? Base::table : Base::none;
}

bool is_load(uint8_t opcode) { return opcode >= op::first_load && opcode <= op::last_load; }

Flow flow_of(uint8_t opcode) {
  switch (opcode) {
  case op::unreachable:
  case op::throw_tag:
  case op::throw_ref:
  case op::return_values: return Flow::stop;
  case op::if_else:
  case op::br:
  case op::br_table:
  case op::return_call:
  case op::return_call_indirect: return Flow::jump;
  case op::if_then:
  case op::br_if:
  case op::try_table: return Flow::branch;
  case op::call:
  case op::call_indirect: return Flow::call;
  default: return Flow::next;
  }
}

/// The operand that follows `skipped` others.
uint64_t operand_of(Bytes instruction, unsigned skipped = 0) {
  ByteReader reader(instruction, 1);
  for (; skipped > 0; --skipped) {
    reader.leb128();
  }
  return reader.leb128();
}

/// Gives each branch of one function its target: the `loop` that it names, or else the `end` of that block.
class BlockResolver {
public:
  BlockResolver(std::vector<Instruction>& instructions, std::vector<JumpTable>& tables)
      : instructions_(instructions), tables_(tables) {
    blocks_.emplace_back();
  }

  /// For the last of the instructions.
  void add(Bytes instruction) {
    const size_t index = instructions_.size() - 1;
    switch (instruction.read<uint8_t>(0)) {
    case op::block: blocks_.emplace_back(); break;
    case op::loop: blocks_.push_back({.loop = instructions_[index].rva}); break;
    case op::if_then: blocks_.push_back({.waiting = {{index}}}); break;
    case op::if_else: add_else(index, static_cast<uint32_t>(instruction.size())); break;
    case op::end: close(instructions_[index].rva); break;
    case op::br:
    case op::br_if: branch({index}, operand_of(instruction)); break;
    case op::br_table: add_table(instruction, instructions_[index].rva); break;
    case op::try_table: add_try(instruction, index); break;
    default: break;
    }
  }

private:
  /// An instruction, or else an entry of a table.
  struct Source {
    size_t index = 0;
    std::optional<size_t> entry;
  };

  struct Block {
    std::optional<Rva> loop;
    std::vector<Source> waiting;
  };

  void aim(const Source& source, Rva target) {
    if (source.entry) {
      tables_[source.index].targets[*source.entry] = target;
    } else {
      instructions_[source.index].target = target;
      instructions_[source.index].use = TargetUse::code;
    }
  }

  void branch(const Source& source, uint64_t depth) {
    if (depth < blocks_.size()) {
      Block& block = blocks_[blocks_.size() - 1 - depth];
      block.loop ? aim(source, *block.loop) : block.waiting.push_back(source);
    }
  }

  void close(Rva end) {
    if (!blocks_.empty()) {
      for (const Source& source : blocks_.back().waiting) {
        aim(source, end);
      }
      blocks_.pop_back();
    }
  }

  /// The `if` waits first, and now goes here and not to the end.
  void add_else(size_t index, uint32_t size) {
    if (!blocks_.empty() && !blocks_.back().waiting.empty()) {
      aim(std::exchange(blocks_.back().waiting.front(), {index}), instructions_[index].rva + size);
    }
  }

  /// The last entry is the default.
  void add_table(Bytes instruction, Rva rva) {
    ByteReader reader(instruction, 1);
    const uint64_t count = std::min<uint64_t>(reader.leb128(), instruction.size()) + 1;
    tables_.push_back({rva, 1, std::vector<Rva>(count, rva)});
    for (size_t entry = 0; entry < count; ++entry) {
      branch({tables_.size() - 1, entry}, reader.leb128());
    }
  }

  /// The JIT gives it one catch, whose depth counts from outside it.
  void add_try(Bytes instruction, size_t index) {
    constexpr uint8_t last_catch_with_tag = 1;
    if (operand_of(instruction, 1) > 0) {
      branch({index}, operand_of(instruction, operand_of(instruction, 2) <= last_catch_with_tag ? 4 : 3));
    }
    blocks_.emplace_back();
  }

  std::vector<Instruction>& instructions_;
  std::vector<JumpTable>& tables_;
  std::vector<Block> blocks_;
};

class WasmDisassembler final : public Disassembler {
public:
  WasmDisassembler(const AddressMap& addresses, const DisassemblerOptions& options)
      : options_(options),
        llvm_(load_llvm_decoder({.triple = "wasm32", .features = "", .register_named = no_register})) {
    succeeds([&] { signatures_ = WasmModule(addresses.find(wasm_file_rva)).signatures(); });
  }

  void decode(std::span<const CodeRange> functions) override {
    constexpr size_t most_forms = size_t{1} << 18;
    instructions_.clear();
    jump_tables_.clear();
    if (forms_.size() > most_forms) {
      forget_forms();
      known_.clear();
    }
    for (const CodeRange& function : functions) {
      size_t done = 0;
      succeeds([&] { decode_function(function, done); });
      // Nothing marks where the next instruction starts.
      add_data(function, done, function.bytes.size(), Flow::undecoded);
    }
  }

private:
  static constexpr size_t longest_form = UINT8_MAX;
  /// A key holds that many bytes, their count and the base.
  static constexpr size_t longest_known = 7;

  static Register no_register(std::string_view /*name*/) { return Register::none; }

  static uint64_t key_of(Bytes instruction, Base base) {
    uint64_t key = 0;
    std::memcpy(&key, instruction.data(), instruction.size());
    return (key << 8) | (instruction.size() << 4) | static_cast<uint8_t>(base);
  }

  /// `done` is kept at the end of the last whole instruction.
  void decode_function(const CodeRange& function, size_t& done) {
    add_locals(function, done);
    BlockResolver blocks(instructions_, jump_tables_);
    for (Base base = Base::none; done < function.bytes.size();) {
      const Bytes rest = function.bytes.from(done);
      const auto [form, size] = find_form(rest, base);
      if (size == 0) {
        return;
      }
      const Bytes bytes = rest.slice(0, size);
      Instruction& instruction =
          instructions_.emplace_back(Instruction{function.rva + static_cast<uint32_t>(done), {}, form});
      done += forms_[form].size;
      const auto opcode = bytes.read<uint8_t>(0);
      if (base == Base::image && (is_load(opcode) || opcode == op::i32_const)) {
        instruction.target = Rva{static_cast<uint32_t>(operand_of(bytes, is_load(opcode) ? 1 : 0))};
        instruction.use = is_load(opcode) ? TargetUse::memory : TargetUse::address;
      }
      blocks.add(bytes);
      add_data(function, done, done + size - forms_[form].size, Flow::data);
      base = base_after(bytes);
    }
  }

  /// With the function's size, which comes before them.
  void add_locals(const CodeRange& function, size_t& done) {
    ByteReader reader(function.bytes);
    reader.leb128();
    Text text;
    text << ".local";
    Separator comma(",");
    for (uint64_t groups = reader.leb128(); groups > 0; --groups) {
      const uint64_t count = reader.leb128();
      text << comma << ' ' << count << " x " << WasmValueType{reader.byte()};
    }
    done = std::min(reader.position(), longest_form);
    instructions_.push_back(
        {function.rva, {}, add_form({.size = static_cast<uint8_t>(done), .hides_address = true}, text.view())});
    add_data(function, done, reader.position(), Flow::data);
  }

  void add_data(const CodeRange& function, size_t& done, size_t end, Flow flow) {
    constexpr size_t in_a_line = 8;
    while (done < end) {
      const Bytes bytes = function.bytes.slice(done, std::min(end - done, in_a_line));
      Text text;
      text << ".byte ";
      Separator comma;
      for (const uint8_t byte : bytes.span()) {
        text << comma << Hex{byte, 2};
      }
      instructions_.push_back({function.rva + static_cast<uint32_t>(done),
                               {},
                               add_form({.size = static_cast<uint8_t>(bytes.size()), .flow = flow}, text.view())});
      done += bytes.size();
    }
  }

  uint32_t add_form(InstructionForm form, std::string_view text) {
    const size_t start = form_text_.size();
    form.text = (form_text_ << text).since(start);
    form.mnemonic_size = static_cast<uint8_t>(std::min(text.find(' '), text.size()));
    forms_.push_back(form);
    return static_cast<uint32_t>(forms_.size() - 1);
  }

  /// With the instruction's size, which is 0 if there is none. No instruction starts with another.
  std::pair<uint32_t, size_t> find_form(Bytes rest, Base base) {
    for (size_t size = 1; options_.reuse_forms && size <= std::min(rest.size(), longest_known); ++size) {
      if (const auto known = known_.find(key_of(rest.slice(0, size), base)); known != known_.end()) {
        return {known->second, size};
      }
    }
    const size_t size = llvm_->decode_first(rest.span(), decoded_);
    if (size == 0) {
      return {};
    }
    const uint32_t form = make_form(rest.slice(0, size), base);
    if (size <= longest_known) {
      known_[key_of(rest.slice(0, size), base)] = form;
    }
    return {form, size};
  }

  /// LLVM's text without its guesses at labels, and without the alignment, which the JIT always gives as 1.
  std::string tidied_text() const {
    std::string text = decoded_.text.substr(0, decoded_.text.find_first_of("#\n"));
    if (const size_t alignment = text.find(":p2align=0"); alignment != std::string::npos) {
      text.erase(alignment, std::string_view(":p2align=0").size());
    }
    text.erase(std::ranges::unique(text, [](char one, char next) { return one == ' ' && next == ' '; }).begin(),
               text.end());
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

  uint32_t make_form(Bytes instruction, Base base) {
    constexpr auto load_sizes = std::to_array<uint8_t>({4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4});
    const auto opcode = instruction.read<uint8_t>(0);
    InstructionForm form{.size = static_cast<uint8_t>(std::min(instruction.size(), longest_form)),
                         .flow = flow_of(opcode)};
    std::string text = tidied_text();
    const std::string mnemonic = text.substr(0, text.find(' ')) + ' ';
    if (opcode == op::br || opcode == op::br_if || (base == Base::image && opcode == op::i32_const)) {
      text = mnemonic;
      form.name_position = static_cast<uint8_t>(text.size());
    } else if (base == Base::image && is_load(opcode)) {
      text = mnemonic + "[]";
      form.name_position = static_cast<uint8_t>(text.size() - 1);
      form.data_size = load_sizes.at(opcode - op::first_load);
      form.data_kind = opcode == op::f64_load ? DataKind::float64 : form.data_kind;
      form.data_kind = opcode == op::f32_load ? DataKind::float32 : form.data_kind;
    } else if (options_.hides_addresses && (opcode == op::call || (base == Base::table && opcode == op::i32_const))) {
      text = mnemonic + "#addr";
      form.hides_address = true;
    } else if ((opcode == op::call_indirect || opcode == op::return_call_indirect) &&
               operand_of(instruction) < signatures_.size()) {
      // A type's number depends on what else the module holds.
      text = mnemonic + signatures_[operand_of(instruction)].substr(0, limits::long_name);
      form.hides_address = true;
    }
    return add_form(form, text);
  }

  DisassemblerOptions options_;
  std::unique_ptr<LlvmDecoder> llvm_;
  LlvmInstruction decoded_;
  std::vector<std::string> signatures_;
  std::unordered_map<uint64_t, uint32_t> known_;
};

} // namespace

uint32_t bytes_taken_out(Bytes instruction, Bytes before) {
  constexpr size_t padded_size = 5;
  constexpr std::array with_index{op::global_get,  op::global_set,           op::call,     op::call_indirect,
                                  op::return_call, op::return_call_indirect, op::throw_tag};
  const auto taken_from = [&](size_t offset) {
    ByteReader reader(instruction, offset);
    reader.leb128();
    return static_cast<uint32_t>(padded_size - std::min(reader.position() - offset, padded_size));
  };
  const auto opcode = instruction.read<uint8_t>(0);
  const Base base = base_after(before);
  if (before.empty()) {
    return taken_from(0);
  }
  if (std::ranges::count(with_index, opcode) > 0 || (base != Base::none && opcode == op::i32_const)) {
    return taken_from(1);
  }
  if (base == Base::image && is_load(opcode)) {
    return taken_from(2);
  }
  return opcode == op::try_table && operand_of(instruction, 1) > 0 ? taken_from(4) : 0;
}

std::unique_ptr<Disassembler> make_wasm_disassembler(const AddressMap& addresses, const DisassemblerOptions& options) {
  return std::make_unique<WasmDisassembler>(addresses, options);
}

} // namespace r2rscope::wasm
