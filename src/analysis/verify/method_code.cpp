#include "analysis/verify/method_code.h"

#include <algorithm>

namespace r2rscope {

MethodCode::MethodCode(const CodeSource& image)
    : code_(image.architecture().instructions().make_disassembler(image.addresses(), {})) {}

void MethodCode::decode(const MethodBody& body) {
  body_ = &body;
  ranges_.clear();
  for (const Function& function : body.functions) {
    ranges_.push_back({function.rva, function.code});
  }
  code_->decode(ranges_);
  index_.assign(size_t{body.size} + 1, 0);
  uint32_t offset = 0;
  uint32_t count = 0;
  for (const Instruction& instruction : code_->instructions()) {
    index_.at(offset) = ++count;
    offset += code_->form(instruction).size;
  }
  index_.back() = count + 1;
}

Rva MethodCode::address_of(uint32_t offset) const {
  const Function& function = *(std::ranges::upper_bound(body_->functions, offset, {}, &Function::offset) - 1);
  return function.rva + (offset - function.offset);
}

std::optional<uint32_t> MethodCode::offset_of(Rva rva) const {
  const auto after = std::ranges::upper_bound(body_->functions, rva, {}, &Function::rva);
  if (after == body_->functions.begin() || rva - (after - 1)->rva >= (after - 1)->code.size()) {
    return std::nullopt;
  }
  return (after - 1)->offset + (rva - (after - 1)->rva);
}

} // namespace r2rscope
