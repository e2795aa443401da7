#include "arch/disassembler.h"

#include "base/search.h"

#include <algorithm>
#include <utility>

namespace r2rscope {

const Instruction* Disassembler::find(Rva rva) const {
  const size_t index =
      first_index_where(instructions_.size(), [&](size_t each) { return instructions_[each].rva >= rva; });
  return index < instructions_.size() && instructions_[index].rva == rva ? &instructions_[index] : nullptr;
}

void Disassembler::note_immediate(const Immediate& immediate) {
  immediates_.resize(forms_.size());
  immediates_.push_back(immediate);
}

void Disassembler::forget_forms() {
  forms_.clear();
  form_text_.clear();
  immediates_.clear();
  ++generation_;
}

void Disassembler::add_jump_table(JumpTable table) {
  const auto cut_at = [](JumpTable& earlier, Rva next) {
    if (earlier.rva < next) {
      earlier.targets.resize(std::min<size_t>(earlier.targets.size(), (next - earlier.rva) / earlier.entry_size));
    }
  };
  if (!jump_tables_.empty()) {
    cut_at(jump_tables_.back(), table.rva);
    cut_at(table, jump_tables_.back().rva);
  }
  jump_tables_.push_back(std::move(table));
}

} // namespace r2rscope
