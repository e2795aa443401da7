#pragma once

#include "model/method_body.h"
#include "sources/r2r/image.h"

#include <memory>
#include <vector>

namespace r2rscope {

/// One method's instructions, found by their offset in the method. Not shared between threads.
class MethodCode {
public:
  explicit MethodCode(const CodeSource& image);

  /// The body must last until the next call.
  void decode(const MethodBody& body);

  const MethodBody& body() const { return *body_; }
  const Disassembler& code() const { return *code_; }

  /// Null unless an instruction starts there.
  const Instruction* starting_at(uint32_t offset) const {
    return offset < body_->size && index_[offset] != 0 ? &code_->instructions()[index_[offset] - 1] : nullptr;
  }
  const Instruction* ending_at(uint32_t offset) const {
    return offset > 0 && is_boundary(offset) ? &code_->instructions()[index_[offset] - 2] : nullptr;
  }
  /// The method's end is one.
  bool is_boundary(uint32_t offset) const { return offset < index_.size() && index_[offset] != 0; }

  Rva address_of(uint32_t offset) const;
  /// None if the address is not in the method.
  std::optional<uint32_t> offset_of(Rva rva) const;

private:
  std::unique_ptr<Disassembler> code_;
  const MethodBody* body_ = nullptr;
  std::vector<CodeRange> ranges_;
  /// By offset: one more than the index of the instruction that starts there, or 0.
  std::vector<uint32_t> index_;
};

} // namespace r2rscope
