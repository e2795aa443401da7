// Handles as the runtime's events describe them, for .NET 8 and 9, whose structures are not published.
#pragma once

#include "sources/process/type_system.h"

namespace r2rscope {

class ReportedTypes final : public TypeSystem {
public:
  /// The arguments must outlive it.
  ReportedTypes(const AddressSpace& process, const RuntimeEvents& events);

  void add_all_modules() override {}
  LoadedType type(uint64_t handle) override;
  LoadedMethod method(uint64_t handle) override;
  ModuleIndex module(uint64_t handle) override;

private:
  MethodIdentity identify_dynamic_method(uint64_t method) override;

  const RuntimeEvents& events_;
  std::unordered_map<uint64_t, ModuleIndex> indices_;
};

/// In the words of a body's event, for a method that has no metadata at hand.
MethodIdentity reported_identity(const CompiledBody& body, const RuntimeEvents& events);

} // namespace r2rscope
