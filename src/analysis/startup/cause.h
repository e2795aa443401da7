#pragma once

// Why the JIT compiled a body. A capture stores a cause by its code, which is one of these or a Reason's.

#include <string>
#include <string_view>

namespace r2rscope {

namespace cause {
constexpr std::string_view not_precompiled = "not-precompiled";
constexpr std::string_view image_refused = "image-refused";
constexpr std::string_view code_rejected = "code-rejected";
constexpr std::string_view cross_image_generic = "cross-image-generic";
constexpr std::string_view unseen_generic = "unseen-generic";
constexpr std::string_view async_variant = "async-variant";
constexpr std::string_view dynamic_method = "dynamic-method";
constexpr std::string_view stub = "stub";
constexpr std::string_view recompiled = "recompiled";
constexpr std::string_view shutdown = "shutdown";
constexpr std::string_view unknown = "unknown";
} // namespace cause

struct FoundCause {
  std::string_view code = cause::unknown;
  /// What in this body or its image shows it. Escaped.
  std::string detail;
};

struct CauseText {
  std::string_view meaning;
  std::string_view remedy;
};

/// Also for a code that only a later r2rscope writes.
CauseText text_of_cause(std::string_view code);

inline bool delays_startup(std::string_view code) { return code != cause::recompiled && code != cause::shutdown; }

} // namespace r2rscope
