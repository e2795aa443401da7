// Which methods of a MIBC a query means, and which of them an image has code for.
#pragma once

#include "analysis/search/select_methods.h"
#include "formats/mibc/mibc.h"

namespace r2rscope {

/// In the profile's order. The query's addresses are ignored.
std::vector<MibcMethod> find_profiled_methods(const Mibc& profile, const MethodQuery& query, Diagnostics& diagnostics);

void sort_profiled_methods(const Mibc& profile, std::vector<MibcMethod>& methods);

struct ProfiledMethod {
  MibcMethod method;
  bool is_precompiled = false;
  /// If it is not: an assembly that it needs and that the image was not compiled with, if there is one. Not escaped.
  std::string_view outside;
};

struct ProfileCoverage {
  /// Those that need an assembly of the images, or that they have code for.
  std::vector<ProfiledMethod> methods;
  /// The rest, which are no concern of these images.
  size_t others = 0;
};

ProfileCoverage cover_profile(const Mibc& profile, const MethodQuery& query, const MethodSelection& selection,
                              Diagnostics& diagnostics);

} // namespace r2rscope
