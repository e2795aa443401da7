#pragma once

// Instructions, as much as annotation needs to know of them, for any target.

#include "base/address_map.h"
#include "base/interface.h"
#include "base/text.h"

#include <r2rscope/register.h>

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

enum class Flow : uint8_t {
  next,
  call,
  branch,
  jump,
  /// A return or a trap.
  stop,
  /// Bytes that are not an instruction that we know.
  undecoded,
  /// A literal pool or a jump table among the instructions.
  data,
};

enum class DataKind : uint8_t { integer, float32, float64 };

/// All that instructions with the same bytes have in common. Compiled code repeats itself, so most of the work of
/// disassembly is done once for each form.
struct InstructionForm {
  static constexpr uint8_t no_position = 0xff;

  /// The mnemonic, a space and the operands.
  TextSpan text;
  RegisterSet reads = 0;
  RegisterSet writes = 0;
  /// A memory operand that is one register plus a constant.
  int32_t memory_offset = 0;
  Register memory_base = Register::none;
  uint8_t size = 0;
  /// With any prefixes.
  uint8_t mnemonic_size = 0;
  /// Where the target's name belongs in the text. Without a place, it goes in a comment.
  uint8_t name_position = no_position;
  Flow flow = Flow::next;
  /// What it reads from or writes to memory.
  uint8_t data_size = 0;
  DataKind data_kind = DataKind::integer;
  /// Its text has `#addr` for a part of its bytes.
  bool hides_address = false;
  /// A no-op.
  bool is_padding = false;

  /// Its bytes then depend on where things lie.
  bool holds_address() const { return hides_address || name_position != no_position; }
};

/// A constant operand.
struct Immediate {
  enum class Use : uint8_t {
    operand,
    /// The instruction does nothing but put it somewhere.
    load,
    /// It replaces 16 bits of a register, which start at `shift`.
    insert,
  };

  uint64_t value = 0;
  /// Where it stands in the text of its form.
  uint8_t position = 0;
  uint8_t text_size = 0;
  uint8_t shift = 0;
  Use use = Use::operand;
};

enum class TargetUse : uint8_t {
  none,
  /// Control passes to the target.
  code,
  /// The target is read or written. A call or jump that does so goes through the pointer there.
  memory,
  /// Only the target's address is taken.
  address,
};

struct Instruction {
  Rva rva{};
  Rva target{};
  uint32_t form = 0;
  TargetUse use = TargetUse::none;
};

struct JumpTable {
  Rva rva{};
  uint8_t entry_size = 0;
  std::vector<Rva> targets;
};

struct CodeRange {
  Rva rva{};
  Bytes bytes;
};

enum class Syntax : uint8_t { intel, att };

struct DisassemblerOptions {
  /// For targets that have two.
  Syntax syntax = Syntax::intel;
  /// Off only to test that it changes nothing.
  bool reuse_forms = true;
  /// An immediate that is part of an address reads `#addr`, so that two builds compare.
  bool hides_addresses = false;
  /// So does a constant that could be an address in a 64-bit process, which the JIT writes into its code.
  bool hides_process_addresses = false;
  /// Constants that are used as pointers are addresses in the image. That is so in thunks, but not in methods.
  bool follows_absolute_addresses = false;
};

/// Not shared between threads.
class Disassembler : public Interface {
public:
  /// Decodes the runtime functions of one method. The results below last until the next call.
  virtual void decode(std::span<const CodeRange> functions) = 0;

  /// In the order of the functions, covering each of their bytes once.
  const std::vector<Instruction>& instructions() const { return instructions_; }
  const std::vector<JumpTable>& jump_tables() const { return jump_tables_; }
  const InstructionForm& form(const Instruction& instruction) const { return forms_[instruction.form]; }

  /// Every form's number is below the count. Numbers are used again for other forms only when the generation changes.
  size_t form_count() const { return forms_.size(); }
  uint32_t generation() const { return generation_; }

  /// Null if it has none, or that is its target.
  const Immediate* immediate(const Instruction& instruction) const {
    const bool has_one = instruction.form < immediates_.size() && immediates_[instruction.form].text_size > 0;
    return has_one ? &immediates_[instruction.form] : nullptr;
  }

  /// Appends an instruction's text. If that has a place for its target, calls `print_target` there and returns true.
  template <class PrintTarget>
  bool print(Text& out, const Instruction& instruction, const PrintTarget& print_target) const {
    const InstructionForm& known = form(instruction);
    if (known.name_position == InstructionForm::no_position) {
      out.append(form_text_, known.text);
      return false;
    }
    out.append(form_text_, {known.text.offset, known.name_position});
    if (instruction.use == TargetUse::none) {
      out << instruction.target; // The page that an address starts from, which has no name.
    } else {
      print_target();
    }
    out.append(form_text_, {known.text.offset + known.name_position, known.text.size - known.name_position});
    return true;
  }

  /// Forms are too many for the processor's nearer caches. Call this some time before `print`.
  void prefetch_text(const Instruction& instruction) const { form_text_.prefetch(form(instruction).text); }

  /// The instruction that starts at `rva`, or null.
  const Instruction* find(Rva rva) const;

protected:
  /// A table whose length had to be guessed is cut where the next one starts.
  void add_jump_table(JumpTable table);
  /// For the form that is added next.
  void note_immediate(const Immediate& immediate);
  void forget_forms();

  std::vector<Instruction> instructions_;
  std::vector<JumpTable> jump_tables_;
  std::vector<InstructionForm> forms_;
  Text form_text_;

private:
  /// By form. Few callers want them, so they do not take up room in the forms.
  std::vector<Immediate> immediates_;
  uint32_t generation_ = 0;
};

} // namespace r2rscope
