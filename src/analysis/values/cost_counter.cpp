#include "analysis/values/cost_counter.h"

#include "analysis/values/value_flow.h"

namespace r2rscope {

CostCounter::CostCounter(const CodeSource& source)
    : reader_(source), references_(source.make_references()),
      code_(source.architecture().instructions().make_disassembler(source.addresses(), {})),
      flow_(std::make_unique<ValueFlow>(source, *references_)) {}

CostCounter::~CostCounter() = default;

std::optional<Costs> CostCounter::count(const Method& method, Diagnostics& diagnostics) {
  body_ = reader_.read(method, {.fixups = false, .name_detail = NameDetail::none}, diagnostics);
  if (body_ == nullptr) {
    return std::nullopt;
  }
  ranges_.clear();
  for (const Function& function : body_->functions) {
    ranges_.push_back({function.rva, function.code});
  }
  Diagnostics problems;
  const bool is_followed = problems.attempt([&] {
    code_->decode(ranges_);
    flow_->follow(*body_, *code_);
  });
  diagnostics.absorb(problems, body_->name.view());
  return is_followed ? std::optional(flow_->costs()) : std::nullopt;
}

} // namespace r2rscope
