#pragma once

#include "base/diagnostics.h"
#include "sources/input/input.h"

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Which methods are meant. An empty query means all.
struct MethodQuery {
  /// A name, a signature or a token.
  std::string pattern;
  /// The pattern is a regular expression, to be found in the whole signature.
  bool is_regex = false;
  /// The pattern is to be found in the whole signature, ignoring spaces and letter case.
  bool is_keyword = false;
  /// Methods that hold one of these, as Image::rva_of takes them.
  std::vector<uint64_t> addresses;

  bool empty() const { return pattern.empty() && addresses.empty(); }
};

/// A hexadecimal number as people type it, with or without `0x`.
std::optional<uint32_t> parse_hex(std::string_view text);
std::optional<uint64_t> parse_wide_hex(std::string_view text);

/// In address order.
std::vector<Method> find_methods(const Image& image, const MethodQuery& query, Diagnostics& diagnostics);

/// By type, name and parameters, an order that other edits to a program do not change.
void sort_by_name(const Image& image, std::vector<Method>& methods);

/// The names that go on from the start of a pattern, each up to its next dot.
std::set<std::string> complete_pattern(const Image& image, std::string_view typed);

/// The MethodDefs and their async variants that need code and of which the image has none, not even an instance. By
/// module and token. The query's addresses are ignored.
std::vector<Method> find_missing_methods(const Image& image, const MethodQuery& query, Diagnostics& diagnostics);

/// Why a query found nothing.
struct NoMatch {
  /// Signatures of methods that match but have no native code.
  std::vector<std::string> not_precompiled;
  /// Not all of those are abstract or part of the runtime.
  bool has_missing_method = false;
  /// Names of precompiled methods, the likeliest first.
  std::vector<std::string> nearest;
};

NoMatch explain_no_match(std::span<const InputImage> images, const MethodQuery& query);

} // namespace r2rscope
