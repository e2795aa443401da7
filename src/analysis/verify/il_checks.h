#pragma once

// The runtime runs the native code, and decompilers show the IL. These checks look for signs that the two differ.

#include "analysis/verify/finding.h"
#include "analysis/verify/method_code.h"
#include "analysis/verify/uses.h"
#include "sources/r2r/image_references.h"

#include <vector>

namespace r2rscope {

/// Not shared between threads.
class IlChecks {
public:
  /// By import section and cell.
  using CellUses = std::vector<std::vector<Use>>;

  /// The arguments must outlive it.
  IlChecks(const CodeSource& image, const IlUses& il, const CellUses& cells);

  /// No use for a cell of another kind, or if a module that it needs is missing.
  static Use use_of_cell(const R2rImage& image, CellIndex cell);

  /// Finds the calls and strings of a body, once for all the methods that share it.
  void collect(const MethodCode& method, Findings& findings);
  /// Returns whether the IL of the method and its inlinees is there to check against.
  bool check(const Method& owner, const MethodCode& method, Findings& findings);

private:
  struct NativeUse {
    Use use;
    const Instruction* instruction = nullptr;
  };

  void collect_direct(const Instruction& instruction, Findings& findings);
  void check_bounds(const IlBody& il, const MethodCode& method, Findings& findings);
  bool is_named_by(Definition method, const NativeUse& native) const;
  bool is_explained(Definition root, const NativeUse& native);
  void find_unlisted_inlinees(Definition root);

  const CodeSource& image_;
  const IlUses& il_;
  const CellUses& cells_;
  /// Only an image has what its code points at.
  const R2rImage* precompiled_;
  std::unique_ptr<ImageReferences> references_;
  TypeStore types_;
  std::vector<NativeUse> native_;
  std::vector<bool> il_starts_;
  /// Of the method being checked: itself and its inlinees.
  std::vector<Definition> sources_;
  bool has_unlisted_ = false;
};

} // namespace r2rscope
