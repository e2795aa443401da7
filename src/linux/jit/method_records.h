#pragma once

// Writes what a capture keeps of each method, so that it needs no assembly or PDB later.

#include "linux/jit/loaded_assemblies.h"
#include "model/name_printer.h"

#include <unordered_map>
#include <vector>

namespace r2rscope {

class MethodRecords {
public:
  /// The arguments must outlive it.
  MethodRecords(const RuntimeEvents& events, const LoadedAssemblies& assemblies, CaptureWriter& writer)
      : events_(events), assemblies_(assemblies), writer_(writer), names_(assemblies.image().modules()) {}

  /// Written on first use. `compiled` names a method that has no metadata, and is null for an inlinee.
  MethodId find(uint64_t method, const CompiledBody* compiled);
  /// In the reference style; none if its assembly or a generic argument is not known.
  TextId reference(uint64_t method);
  /// For each clause of a body of `method`, the type that it catches, if that is known.
  std::vector<TextId> caught_types(uint64_t method, std::span<const ExceptionClause> clauses);

private:
  MethodId write_from_metadata(uint64_t method, const Method& definition);
  MethodId write_from_events(uint64_t method, const CompiledBody* compiled);
  TextId name(const MemberReference& method, MethodStyle style);
  std::string without_addresses(std::string_view signature) const;
  uint32_t document(const Document& document);

  const RuntimeEvents& events_;
  const LoadedAssemblies& assemblies_;
  CaptureWriter& writer_;
  NamePrinter names_;
  TypeStore types_;
  std::unordered_map<uint64_t, MethodId> written_;
  std::unordered_map<const Document*, uint32_t> documents_;
};

} // namespace r2rscope
