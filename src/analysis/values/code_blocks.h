#pragma once

// A method's instructions, cut wherever control can arrive from elsewhere or leave.

#include "arch/disassembler.h"
#include "model/method_body.h"

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

struct CodeBlock {
  static constexpr uint32_t none = UINT32_MAX;

  /// Indices of instructions.
  uint32_t first = 0;
  uint32_t end = 0;
  /// Into the body's functions.
  uint32_t function = 0;
  /// From the method's start.
  uint32_t offset = 0;
  /// The block that its last instruction branches or jumps to.
  uint32_t target = none;
  bool falls_through = false;
  /// It ends in a jump to an address that it computed, which can be any in the jump tables.
  bool may_switch = false;
  bool is_padding = true;
};

class CodeBlocks {
public:
  /// `code` holds the body's instructions.
  void find(const MethodBody& body, const Disassembler& code);

  std::span<const CodeBlock> all() const { return blocks_; }
  /// Those that any jump table leads to.
  std::span<const uint32_t> cases() const { return cases_; }

private:
  void find_targets(const Disassembler& code);
  void cut(const MethodBody& body, const Disassembler& code);

  std::vector<CodeBlock> blocks_;
  std::vector<uint32_t> cases_;
  /// Of each branch and jump, in order.
  std::vector<uint32_t> targets_;
  /// By instruction: the block that starts there, or `none`.
  std::vector<uint32_t> starts_;
};

} // namespace r2rscope
