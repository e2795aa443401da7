#pragma once

// A compiler that lacks a referenced assembly skips each method that uses it. So an assembly that no compiled method
// uses was probably lacking.

#include "image/image.h"

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_set>

namespace r2rscope {

/// For the methods of one assembly. Not shared between threads.
class AssemblyUses {
public:
  /// Reads all the compiled methods. The module's assembly must be at hand.
  AssemblyUses(const Image& image, ModuleIndex module);

  /// The name of an assembly that this MethodDef uses and no compiled method does. Not escaped.
  std::optional<std::string_view> unused_by_compiled_code(Token method);

private:
  void add_method(Token method);
  void add_token(Token token, unsigned depth);
  void add_types(TypeList types, unsigned depth);

  const Image& image_;
  ModuleIndex module_;
  const Assembly& assembly_;
  std::unordered_set<Token> seen_;
  /// AssemblyRef rows.
  std::set<uint32_t> used_;
  std::set<uint32_t> used_by_compiled_code_;
};

} // namespace r2rscope
