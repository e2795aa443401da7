#pragma once

// What changed between two builds. docs/diff.md says how methods are matched and compared.

#include <r2rscope/error.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope::api {

/// Each member does what the command's option of that name does.
struct DiffRequest {
  /// Each is an image, a composite, a component, a single-file bundle, a capture or a folder.
  std::filesystem::path base_path;
  std::filesystem::path new_path;
  /// Only these methods and their counterparts are compared. Empty selects all.
  std::string pattern;
  bool regex = false;
  /// What is compared besides the code.
  bool debug_info = false;
  bool gc = false;
  bool unwind = false;
  /// Such as `instructions`. A method also differs if one of them does. The default is `size`.
  std::vector<std::string> metrics;
  /// For the total of the first metric: `2%`, `4096`, `10kB`.
  std::optional<std::string> max_growth;
  /// How many methods get a listing, those that changed most first.
  size_t listings = 0;
  bool att_syntax = false;
  /// Of bundles, only these assemblies are compared.
  std::vector<std::string> members;
  std::vector<std::filesystem::path> references;
  /// 0 for one thread on each processor.
  unsigned jobs = 0;
};

/// One number, on both sides.
struct Growth {
  int64_t before = 0;
  int64_t after = 0;

  int64_t delta() const { return after - before; }
};

/// Of a method, or summed over methods. A side without native code has 0.
struct Metrics {
  Growth size;
  Growth prolog_size;
  Growth instructions;
  Growth gc_size;
  Growth debug_size;
  Growth bounds;
  Growth variables;
};

struct MethodChange {
  /// `changed`, `added` or `removed`; `lost` or `gained`, which are said of its native code; or `unchecked`.
  std::string_view status;
  std::string name;
  std::string file;
  /// Empty for precompiled code.
  std::string tier;
  /// The base's, where they are others.
  std::optional<std::string> base_name;
  std::optional<std::string> base_file;
  std::optional<std::string> base_tier;
  /// Neither side has native code for it, so its IL was compared.
  bool il_only = false;
  Metrics metrics;
  /// Both sides as one, if it was chosen for a listing. Each line starts with a space, `-` or `+`.
  std::vector<std::string> listing;
};

struct FileChange {
  std::string name;
  /// As a method's, or `unchanged`.
  std::string_view status;
  /// How many of its methods differ.
  size_t differences = 0;
  Metrics metrics;
};

/// A file with no native code of .NET's, which is compared by its bytes.
struct OtherFileChange {
  std::string name;
  /// As `info` has it.
  std::string_view kind;
  std::string_view status;
  Growth size;
};

/// One that still has methods, but no native code any more.
struct LostAssembly {
  std::string name;
  std::string file;
  int64_t base_size = 0;
};

/// In what the runtime requires before it uses any of an image's code.
struct ConditionChange {
  std::string file;
  std::vector<std::string> removed;
  std::vector<std::string> added;
};

struct BudgetVerdict {
  int64_t allowed = 0;
  /// Code that is left to the JIT counts as still there.
  int64_t growth = 0;
  /// Also if an assembly lost its code, which no budget allows.
  bool exceeded = false;
};

struct DiffResult {
  /// In code, in its conditions, or in an IL-only assembly.
  bool has_differences = false;
  /// Only with `max_growth`.
  std::optional<BudgetVerdict> budget;
  /// Of all selected methods, and of those that both sides have native code for.
  Metrics totals;
  Metrics totals_in_both;
  /// Those that differ, and then those that could not be fully checked.
  std::vector<MethodChange> methods;
  /// Methods with native code, and those without.
  size_t unchanged = 0;
  size_t unchanged_il_only = 0;
  /// By name. Empty if each side is one image.
  std::vector<FileChange> files;
  std::vector<OtherFileChange> other_files;
  std::vector<LostAssembly> lost_assemblies;
  std::vector<ConditionChange> image_conditions;
  std::vector<Diagnostic> diagnostics;
};

/// Throws if a side has nothing to compare.
DiffResult diff(const DiffRequest& request);

} // namespace r2rscope::api
