#pragma once

#include "analysis/missing/assembly_uses.h"
#include "analysis/missing/il_obstacles.h"
#include "analysis/missing/reason.h"
#include "analysis/missing/roots.h"
#include "analysis/missing/unstable_types.h"
#include "sources/r2r/image.h"

#include <optional>

namespace r2rscope {

/// Explains the methods of one assembly that have no native code. What always stops the compiler is looked for first,
/// and then what may. Not shared between threads.
class ReasonFinder {
public:
  /// The module's assembly must be at hand.
  ReasonFinder(const R2rImage& image, ModuleIndex module, CalledMethods& called);

  /// Of a MethodDef, or its async variant.
  LikelyReason explain(const Method& variant);

private:
  using Found = std::optional<LikelyReason>;

  Found certain_reason(Token method, const std::optional<IlBody>& il);
  Found from_marks(Token method) const;
  Found from_kind(Token method) const;
  Found from_marshalling(Token method);
  Found from_roots(const Method& method);
  Found from_struct_constraint(Token method) const;
  Found from_signature(Token method, bool only_if_certain);
  Found from_static_initializer(Token method) const;
  Found from_references(Token method);
  LikelyReason from_obstacle(Token method, const Obstacle& obstacle) const;
  bool is_generic(Token method) const;

  const R2rImage& image_;
  ModuleIndex module_;
  const Assembly& assembly_;
  const Metadata& metadata_;
  bool is_core_library_;
  bool has_fewer_obstacles_;
  UnstableTypes unstable_;
  IlObstacles obstacles_;
  Roots roots_;
  std::optional<AssemblyUses> uses_;
  TypeStore types_;
};

} // namespace r2rscope
