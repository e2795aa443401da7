#pragma once

// Each method of each side, as a few hashes and numbers. Sides are read independently, in parallel.

#include "analysis/diff/comparable_code.h"
#include "analysis/diff/metrics.h"
#include "analysis/search/find_methods.h"
#include "base/progress.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

struct MethodDigest {
  const Method* method = nullptr;
  /// Equal for methods that may be each other's counterparts.
  uint64_t key = 0;
  /// That of the method after it. Only this says whose closure the constructor of one belongs to.
  uint64_t next_key = 0;
  /// Of the exact signature.
  uint64_t name = 0;
  uint64_t assembly = 0;
  uint64_t tier = 0;
  /// Of all that is compared, but for the lambdas and callees that it refers to.
  uint64_t code = 0;
  /// If it is a lambda or a local function, what ComparableLine::lambda is for a reference to it.
  uint64_t lambda = 0;
  /// ComparableLine::lambda of each line that has one.
  std::vector<uint64_t> lambdas_used;
  /// Between two captures, what it calls.
  std::vector<Callee> callees;
  /// Among methods with one key: the best tier first, then in source order.
  uint64_t order = 0;
  /// Into the comparison's images.
  uint32_t image = 0;
  Measures<uint32_t> measures;
  /// The query asks for it.
  bool is_selected = true;
  /// Otherwise it is a MethodDef with no native code, which is compared by its IL and measures 0.
  bool has_code = true;
  /// False if it refers to something that has no name here.
  bool is_checked = true;
};

struct ComparedImage {
  const CodeSource* image = nullptr;
  /// Its name within a folder or bundle, or else its file's name. Escaped.
  std::string file;
  /// What a diagnostic calls it.
  std::string path;
  bool is_new = false;
  /// Methods are matched only between images with the same scope.
  uint64_t scope = 0;
  /// The file is no image but an IL-only assembly, which the other side has precompiled.
  bool is_il_only = false;
  /// The comparison fills this.
  std::vector<Method> without_code;
};

/// What a method and its instances share.
struct Definition {
  /// Hashes of the assembly with the signature: as `key` has that, and exactly.
  uint64_t key = 0;
  uint64_t name = 0;

  static Definition of(const Method& method, const CodeSource& image, MethodReader& reader);
};

/// In the order of the images and then of addresses, with each image's `without_code` last. With a query, only the
/// methods that it selects, their possible counterparts, and lambdas.
std::vector<MethodDigest> digest_methods(std::span<const ComparedImage> images, const MethodQuery& query,
                                         const CompareOptions& options, unsigned jobs, const Progress& progress,
                                         Diagnostics& diagnostics);

/// Adds the measures from `allocations` on.
void count_costs(std::span<MethodDigest> digests, std::span<const ComparedImage> images, unsigned jobs,
                 Diagnostics& diagnostics);

/// Adds those from `gc_size` to `variables`.
void measure_tables(std::span<MethodDigest> digests, std::span<const ComparedImage> images, unsigned jobs,
                    Diagnostics& diagnostics);

} // namespace r2rscope
