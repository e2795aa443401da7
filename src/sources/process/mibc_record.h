// The MIBC that a capture holds. It is made while the process's assemblies are at hand, so that no later step needs
// them.
#pragma once

#include "formats/capture/capture.h"
#include "formats/nettrace/instrumentation.h"
#include "sources/process/collected_body.h"
#include "sources/process/type_system.h"

#include <unordered_map>

namespace r2rscope {

class MibcRecord {
public:
  /// Finds what the handles stand for, which needs the process. `types` must outlive this.
  void add_counts(const Instrumentation& counted, TypeSystem& types);

  /// A method that no assembly's metadata names is left out, since no compiler could be given it.
  void write(std::span<const CollectedBody* const> bodies, const AssemblySet& assemblies, CaptureWriter& writer) const;

private:
  class Writer;

  void identify_handles(const PgoRecord& record, TypeSystem& types);

  std::unordered_map<const MethodIdentity*, std::vector<std::vector<PgoRecord>>> counts_;
  /// By handle: a signature, or else a method.
  std::unordered_map<int64_t, std::vector<uint8_t>> counted_types_;
  std::unordered_map<int64_t, const MethodIdentity*> counted_methods_;
};

} // namespace r2rscope
