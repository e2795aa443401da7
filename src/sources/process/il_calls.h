#pragma once

// The calls in a method's IL, and the statements that hold them.

#include "formats/metadata/assembly.h"
#include "formats/metadata/il_body.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

/// What a call and the method that it reaches have in common, even through an interface or another assembly.
struct CalleeKey {
  /// Of a MethodDef, MemberRef or MethodSpec. The assembly must outlive the key.
  static CalleeKey of(const Assembly& assembly, Token method);

  /// Without the interface that an explicit implementation names.
  std::string_view name;
  uint32_t parameters = 0;
  uint32_t generic_parameters = 0;
  bool has_this = false;

  auto operator<=>(const CalleeKey&) const = default;
};

struct IlCall {
  uint32_t offset = 0;
  /// That of its first prefix, if it has any.
  uint32_t start = 0;
  /// The JIT starts a statement where the stack is empty, a block starts, or a `nop` or a void call ends. A
  /// constructor is such a call.
  uint32_t statement = 0;
  bool stack_is_empty = false;
  CalleeKey callee;
};

/// By offset.
std::vector<IlCall> find_il_calls(const Assembly& assembly, const IlBody& il);

} // namespace r2rscope
