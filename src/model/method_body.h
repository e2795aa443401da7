#pragma once

// All that a source records about one method, as plain data.

#include "arch/unwind.h"
#include "base/address_map.h"
#include "base/limits.h"
#include "formats/metadata/token.h"
#include "formats/pdb/portable_pdb.h"
#include "formats/r2r/codec/debug_info.h"
#include "formats/r2r/codec/entry_point.h"
#include "formats/r2r/codec/exception_info.h"
#include "formats/r2r/codec/gc_info.h"
#include "model/method.h"
#include "model/name.h"
#include "model/reference_kind.h"

#include <cstdint>
#include <optional>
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

/// The method that was compiled, or one expansion of a method that was inlined into it.
struct InlineContext {
  /// Only its module and token.
  Method method;
  /// In the body's `texts`.
  TextSpan name;
  /// An earlier context. None for the first, and where it could not be established.
  std::optional<uint32_t> parent;
  /// 0 for the first, and 1 for one with no parent.
  uint32_t depth = 0;
  /// In the parent's IL: the call, and the statement that holds it. `no_mapping` where that could not be established.
  int32_t call_il = Bound::no_mapping;
  Bound statement;
  MethodSource source;
};

/// A bound whose IL offset is in the method of one context.
struct InlineBound {
  Bound bound;
  uint32_t context = 0;
};

/// What the instruction at a native offset calls or refers to.
struct TargetName {
  uint32_t native = 0;
  /// Whole. It lasts until the reader's next body.
  const Name* name = nullptr;
  ReferenceKind kind = ReferenceKind::other;
};

struct MethodBody {
  Method method;
  /// The whole signature, in outline.
  Name name;
  /// What the name was printed from, unless it was stored.
  MemberReference reference;
  TypeStore reference_types;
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
  /// Read with the debug info. `this` counts as one.
  std::vector<TextSpan> argument_names;
  /// For each of the debug info's variables, its name in `texts`.
  std::vector<TextSpan> variable_names;
  /// The same for the variables of each suspension point.
  std::vector<std::vector<TextSpan>> kept_names;
  /// Read with the debug info.
  MethodSource source;

  GcInfo gc;
  Bytes gc_bytes;
  std::vector<CellIndex> fixups;

  // Only the JIT's code has the rest of these.
  /// Such as `Tier1`, in `texts`. A method can have a body for each tier, under one name.
  TextSpan tier;
  TierKind tier_kind = TierKind::precompiled;
  /// Where the code was in the process.
  uint64_t address = 0;
  /// The first is the method itself. Read with the debug info; stubs and dynamic methods have none.
  std::vector<InlineContext> inlines;
  /// By native offset.
  std::vector<InlineBound> inline_bounds;
  /// By native offset.
  std::vector<TargetName> target_names;

  Text texts;
  /// Of the names that `keep_name` put in `texts`.
  Ordinals ordinals;

  /// Up to the last instruction that the unwind info describes.
  uint32_t prolog_size() const {
    const std::vector<UnwindCode>& codes = functions.front().unwind.codes;
    return codes.empty() ? 0 : codes.front().offset;
  }

  /// `elsewhere` counts the bytes of names that it only points to.
  void check_texts(size_t elsewhere = 0) const {
    if (texts.size() + elsewhere > limits::method_texts) {
      fail(Problem::limit, "its names are longer than the limit of ", limits::method_texts >> 20, " MiB");
    }
  }

  /// Adds to `texts`.
  template <class... Parts> TextSpan keep(const Parts&... parts) {
    check_texts();
    const size_t start = texts.size();
    (texts << ... << parts);
    return texts.since(start);
  }

  TextSpan keep_name(const Name& kept) {
    ordinals.copy(kept.ordinals, kept.text.since(0), texts.size());
    return keep(kept.view());
  }

  /// Null without a PDB or an IL offset.
  const SequencePoint* point_at(const InlineBound& position) const {
    const MethodSource& lines = position.context == 0 ? source : inlines[position.context].source;
    return position.bound.il >= 0 ? lines.point_at(static_cast<uint32_t>(position.bound.il)) : nullptr;
  }
};

} // namespace r2rscope
