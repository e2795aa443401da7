#pragma once

// All that an image records about one method, as plain data.

#include "arch/unwind.h"
#include "base/address_map.h"
#include "codec/debug_info.h"
#include "codec/entry_point.h"
#include "codec/exception_info.h"
#include "codec/gc_info.h"
#include "metadata/portable_pdb.h"
#include "metadata/token.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

enum class FunctionKind : uint8_t { main, funclet, cold };

std::string_view function_kind_name(FunctionKind kind);

struct Function {
  uint32_t index = 0;
  Rva rva{};
  Bytes code;
  /// From the method's start. Cold code counts as if it followed the hot.
  uint32_t offset = 0;
  FunctionKind kind = FunctionKind::main;
  /// False for a funclet's further fragments.
  bool starts_funclet = false;
  Rva unwind_rva{};
  /// False if the record is damaged.
  bool has_unwind = false;
  Unwind unwind;
  Bytes unwind_bytes;
};

struct MethodBody {
  /// The whole signature, escaped.
  Text name;
  ModuleIndex module{};
  Token token{};
  Rva rva{};
  /// Of all its functions.
  uint32_t size = 0;
  std::vector<Function> functions;
  std::vector<ExceptionClause> clauses;
  /// The type that each clause catches, or nothing, in `texts`.
  std::vector<TextSpan> caught_types;

  DebugInfo debug;
  Bytes debug_bytes;
  /// For each of the debug info's variables, its name in `texts`.
  std::vector<TextSpan> variable_names;
  /// Read with the debug info.
  MethodSource source;

  GcInfo gc;
  Bytes gc_bytes;
  std::vector<CellIndex> fixups;
  Text texts;
};

} // namespace r2rscope
