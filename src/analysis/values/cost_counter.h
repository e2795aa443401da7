#pragma once

#include "analysis/values/purpose.h"
#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/method_reader.h"

#include <memory>
#include <optional>

namespace r2rscope {

class ValueFlow;

/// Counts what methods allocate, check and call, without making listings. Not shared between threads.
class CostCounter {
public:
  explicit CostCounter(const CodeSource& source);
  CostCounter(const CostCounter&) = delete;
  CostCounter(CostCounter&&) = delete;
  CostCounter& operator=(const CostCounter&) = delete;
  CostCounter& operator=(CostCounter&&) = delete;
  ~CostCounter();

  /// None, with a diagnostic, if the method cannot be read or its values cannot be followed.
  std::optional<Costs> count(const Method& method, Diagnostics& diagnostics);
  /// Of the last method that had costs.
  const MethodBody& body() const { return *body_; }

private:
  MethodReader reader_;
  std::unique_ptr<References> references_;
  std::unique_ptr<Disassembler> code_;
  std::unique_ptr<ValueFlow> flow_;
  const MethodBody* body_ = nullptr;
  std::vector<CodeRange> ranges_;
};

} // namespace r2rscope
