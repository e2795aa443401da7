// Handles as the runtime's own structures describe them: its RuntimeTypeSystem contract.
#pragma once

#include "sources/process/contract.h"
#include "sources/process/type_system.h"

namespace r2rscope {

class PublishedTypes final : public TypeSystem {
public:
  /// `runtime` must outlive it.
  explicit PublishedTypes(const Contract& runtime) : TypeSystem(runtime.memory()), runtime_(runtime) {}

  /// A handle can come to mean something else once its assembly is unloaded.
  void forget();

  void add_all_modules() override;
  LoadedType type(uint64_t handle) override;
  LoadedMethod method(uint64_t handle) override;
  ModuleIndex module(uint64_t handle) override;

  /// The EEClass of a MethodTable, which instances that share code share too.
  uint64_t class_of(uint64_t type) const;

  /// Copies a type of one of the runtime's own signatures, which can hold handles, and tokens of `module`.
  void translate_type(ByteReader& from, ByteWriter& to, ModuleIndex module, unsigned depth = 0);

private:
  struct KnownModule {
    /// These differ if the handle was used again.
    uint64_t base = 0;
    uint64_t path = 0;
    ModuleIndex index{};
  };

  LoadedType read_method_table(uint64_t address) const;
  LoadedType read_type_desc(uint64_t address) const;
  MethodIdentity identify_dynamic_method(uint64_t method) override;

  const Contract& runtime_;
  std::unordered_map<uint64_t, LoadedType> types_;
  std::unordered_map<uint64_t, KnownModule> known_modules_;
};

} // namespace r2rscope
