#pragma once

// Finds the method that a listing names as a call's target. A cell says which method is meant but not where its code
// is, and a capture keeps only a name for it, so names are what the two sides share.

#include "model/code_source.h"
#include "model/references.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace r2rscope {

/// The name that `Callees` knows the method by, whichever stubs lead to it. Empty if the target is no method.
std::string_view callee_of(const Reference& target);

/// Safe to share between threads once it is filled.
class Callees {
public:
  /// Methods are numbered from 0, in the order added. One whose name cannot be read keeps its number.
  void add(const CodeSource& image, std::span<const Method> methods);

  /// The caller's own image comes first. Of a captured method's bodies, the last that the JIT made.
  /// None if no method has the name, or several have.
  std::optional<uint32_t> find(const CodeSource& caller, std::string_view name) const;

private:
  struct Candidate {
    const CodeSource* image = nullptr;
    std::optional<Compilation> compilation;
    uint32_t number = 0;
  };

  void add(const std::string& name, const Candidate& candidate);

  std::unordered_map<std::string, std::vector<Candidate>> by_name_;
  uint32_t count_ = 0;
};

} // namespace r2rscope
