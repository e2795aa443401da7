#include "analysis/values/code_blocks.h"

#include <algorithm>

namespace r2rscope {

void CodeBlocks::find_targets(const Disassembler& code) {
  const std::span<const Instruction> instructions = code.instructions();
  cases_.clear();
  starts_.assign(instructions.size() + 1, CodeBlock::none);
  // Until the blocks are numbered, targets are instructions.
  const auto index_at = [&](Rva rva) {
    const Instruction* found =
        rva - instructions.front().rva <= instructions.back().rva - instructions.front().rva ? code.find(rva) : nullptr;
    return found != nullptr ? static_cast<uint32_t>(found - instructions.data()) : CodeBlock::none;
  };
  const auto mark = [&](Rva rva) {
    const uint32_t index = index_at(rva);
    starts_[std::min<size_t>(index, instructions.size())] = 0;
    return index;
  };
  targets_.clear();
  for (const Instruction& each : instructions) {
    if (each.use == TargetUse::code && code.form(each).flow != Flow::call) {
      targets_.push_back(mark(each.target));
    }
  }
  for (const JumpTable& table : code.jump_tables()) {
    std::ranges::transform(table.targets, std::back_inserter(cases_), mark);
  }
}

void CodeBlocks::cut(const MethodBody& body, const Disassembler& code) {
  const std::span<const Instruction> instructions = code.instructions();
  blocks_.clear();
  auto next_target = targets_.begin();
  uint32_t function = 0;
  bool is_open = false;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    for (; function + 1 < body.functions.size() && instruction.rva >= body.functions[function + 1].rva; ++function) {
      is_open = false;
      if (body.functions[function + 1].starts_funclet && !blocks_.empty()) {
        blocks_.back().falls_through = false;
      }
    }
    if (!is_open || starts_[index] != CodeBlock::none) {
      const Function& holder = body.functions[function];
      starts_[index] = static_cast<uint32_t>(blocks_.size());
      blocks_.push_back({index, index, function, holder.offset + (instruction.rva - holder.rva)});
    }
    const InstructionForm& form = code.form(instruction);
    CodeBlock& block = blocks_.back();
    block.end = index + 1;
    block.is_padding = block.is_padding && form.is_padding;
    is_open = form.flow == Flow::next || form.flow == Flow::call;
    block.falls_through = is_open || form.flow == Flow::branch || form.flow == Flow::undecoded;
    if (instruction.use == TargetUse::code && form.flow != Flow::call) {
      block.target = *next_target++;
    }
    if (!is_open) {
      block.may_switch = form.flow == Flow::jump && instruction.use != TargetUse::code && !cases_.empty();
    }
  }
}

void CodeBlocks::find(const MethodBody& body, const Disassembler& code) {
  find_targets(code);
  cut(body, code);
  const auto block_at = [&](uint32_t index) { return index != CodeBlock::none ? starts_[index] : index; };
  for (CodeBlock& block : blocks_) {
    block.target = block_at(block.target);
  }
  std::ranges::transform(cases_, cases_.begin(), block_at);
  std::ranges::sort(cases_);
  cases_.erase(std::ranges::unique(cases_).begin(), cases_.end());
  std::erase(cases_, CodeBlock::none);
}

} // namespace r2rscope
