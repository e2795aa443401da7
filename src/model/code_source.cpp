#include "model/code_source.h"

#include <utility>

namespace r2rscope {

CodeSource::CodeSource(InputFile file, AddressMap addresses, const Target& target, Version version, ModuleList modules,
                       const OpenOptions& options)
    : file_(std::move(file)), addresses_(std::move(addresses)), target_(target), version_(version),
      finder_(file_.path(), options.references, options.bundle), modules_(std::move(modules), addresses_, finder_) {}

void CodeSource::hold_methods(std::vector<Method> methods, IlFileReader read_il_file, const PdbOptions& pdbs,
                              Diagnostics& diagnostics) {
  methods_ = std::make_unique<MethodTable>(*functions_, std::move(methods));
  originals_ = std::make_unique<const Originals>(file_, modules_, read_il_file, pdbs, diagnostics);
}

MemberReference CodeSource::instance_of(const Method& method, TypeStore& types) const {
  types.clear();
  MemberReference definition;
  definition.module = method.module;
  definition.token = method.token;
  definition.async_variant = method.is_async_variant;
  return definition;
}

std::optional<Rva> CodeSource::rva_of(uint64_t address) const {
  return address <= UINT32_MAX ? std::optional(Rva{static_cast<uint32_t>(address)}) : std::nullopt;
}

} // namespace r2rscope
