#pragma once

// In an assembly that is marked trimmable, crossgen2 starts from the methods that other assemblies can reach, and adds
// those that their code still calls after inlining (ReadyToRunVisibilityRootProvider.cs).

#include "sources/r2r/image.h"

#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace r2rscope {

/// The methods that an image's cells call, read on first use. Not shared between threads.
class CalledMethods {
public:
  explicit CalledMethods(const R2rImage& image) : image_(image) {}

  bool contains(const Method& method);

private:
  const R2rImage& image_;
  std::optional<std::unordered_set<uint64_t>> keys_;
};

/// For the methods of one assembly. Not shared between threads.
class Roots {
public:
  /// The module's assembly must be at hand.
  Roots(const R2rImage& image, ModuleIndex module, CalledMethods& called);

  /// Whether the compiler had no cause to try this MethodDef, or its async variant.
  bool is_unreached(const Method& method);
  /// Whether it is the async variant of a method that is not runtime-async, and so is tried only if it is called.
  bool is_made_on_demand(const Method& method) const;
  /// Whether the compiler tries it even if nothing calls it.
  bool is_root(Token method) const;
  /// Whether the image says that it was inlined into a method of its assembly.
  bool is_inlined(Token method);

private:
  bool is_visible(Token type, unsigned audience) const;
  void read_overrides();

  const R2rImage& image_;
  ModuleIndex module_;
  const Assembly& assembly_;
  const Metadata& metadata_;
  CalledMethods& called_;
  bool is_trimmable_ = false;
  bool has_friends_ = false;
  /// The bodies of explicit overrides, and whether what they override is visible.
  std::unordered_map<Token, bool> overrides_;
  std::optional<std::unordered_set<uint32_t>> inlined_rows_;
};

} // namespace r2rscope
