#pragma once

// A compiler that lacks a referenced assembly skips each method that uses it. So an assembly that no compiled method
// uses was probably lacking.

#include "sources/r2r/image.h"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

namespace r2rscope {

/// For the methods of one assembly. Not shared between threads.
class AssemblyUses {
public:
  /// Reads all the compiled methods. The module's assembly must be at hand.
  AssemblyUses(const R2rImage& image, ModuleIndex module);

  /// The name of an assembly that this MethodDef uses and no compiled method does. Not escaped.
  std::optional<std::string_view> unused_by_compiled_code(Token method);

private:
  /// What the compiler needs of a type: only to find it, or also to load its base, its interfaces and its fields.
  enum class Need : uint8_t { find, load };

  void visit_method(Token method, Need of_body);
  void visit(Token token, Need need, unsigned depth);
  void visit_parts(Token token, Need need, unsigned depth);
  void visit_definition(Token type, unsigned depth);
  void visit_stored(ByteReader reader, uint32_t count, Need need, unsigned depth);
  void visit_types(TypeList types, Need need, unsigned depth);

  const R2rImage& image_;
  ModuleIndex module_;
  const Assembly& assembly_;
  bool is_in_compiled_code_ = true;
  /// These three hold AssemblyRef rows.
  std::set<uint32_t> used_by_compiled_code_;
  /// The first that compiled code does not use, of what is being visited and of what was; 0 for none.
  uint32_t unused_ = 0;
  std::map<std::pair<Token, Need>, uint32_t> visited_;
};

} // namespace r2rscope
