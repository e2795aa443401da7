#pragma once

// The assemblies whose tokens an image uses, by the index that its signatures give them (Module::GetModuleFromIndex
// in the runtime, and crossgen2's ManifestMetadataTableNode.cs):
//
//     0               the image's own assembly; unused in a composite
//     1 to N          its N assembly references; a composite has none
//     N + 1           the manifest's own metadata; older versions leave it unused, and their composites leave it out
//     the rest        the manifest's assembly references, of which a composite's components come first

#include "base/diagnostics.h"
#include "model/modules.h"
#include "sources/r2r/image_header.h"

#include <vector>

namespace r2rscope {

/// An assembly whose methods an image holds.
struct Component {
  ModuleIndex module{};
  SectionTable table;
};

struct ImageModules {
  ModuleList list;
  std::vector<Component> components;
  size_t first_manifest_reference = 0;

  static ImageModules read(const ImageHeader& header, Diagnostics& diagnostics);
};

} // namespace r2rscope
