#pragma once

// The types that precompiled code cannot pass by value, because their size or the registers that carry them can differ
// at run time: vectors, 128-bit integers, and structs that hold one.

#include "analysis/missing/reason.h"
#include "formats/metadata/assembly.h"
#include "formats/metadata/signature.h"

#include <optional>
#include <unordered_map>

namespace r2rscope {

/// Reads one assembly, so a struct of another is known only by its name. Not shared between threads.
class UnstableTypes {
public:
  UnstableTypes(const Assembly& assembly, ModuleIndex module) : assembly_(assembly), module_(module) {}

  /// None for a stable type.
  std::optional<Reason> of(const TypeNode& type, unsigned depth = 0);
  /// For the vectors, and for the classes whose methods are instructions.
  std::optional<Reason> of_owner(Token type) const;

private:
  std::optional<Reason> of_struct(Token type, unsigned depth);

  const Assembly& assembly_;
  ModuleIndex module_;
  std::unordered_map<Token, std::optional<Reason>> structs_;
};

} // namespace r2rscope
