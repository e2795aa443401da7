#pragma once

#include "sources/r2r/image.h"

#include <map>

namespace r2rscope {

/// An image's tables of inlining, by inlinee. They name definitions, not instances.
class Inliners {
public:
  struct Definition {
    ModuleIndex module{};
    Token token{};

    auto operator<=>(const Definition&) const = default;
  };

  Inliners(const R2rImage& image, Diagnostics& diagnostics);

  std::span<const Definition> of(const Method& inlinee) const;

private:
  std::map<Definition, std::vector<Definition>> by_inlinee_;
};

} // namespace r2rscope
