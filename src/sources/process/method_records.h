// Writes what a capture keeps of each assembly and method, so that it needs no assembly or PDB later.
#pragma once

#include "model/originals.h"
#include "sources/process/identity_printer.h"
#include "sources/process/inline_tree.h"

#include <map>
#include <unordered_map>

namespace r2rscope {

class MethodRecords {
public:
  /// Writes the modules, with the numbers that they have there. The arguments must outlive it.
  MethodRecords(const ModuleFiles& files, CaptureWriter& writer);

  /// Written on first use.
  MethodId find(const MethodIdentity& method);
  /// For each clause of a body of `method`, the type that it catches, if that is known.
  std::vector<TextId> caught_types(const MethodIdentity& method, std::span<const ExceptionClause> clauses);
  /// Lasts as long as this object.
  const MethodCalls& calls(const MethodIdentity& method);

private:
  MethodId write_method(const MethodIdentity& method);
  std::vector<TextId> argument_names(const Assembly& assembly, Token method);

  CaptureWriter& writer_;
  /// What `modules_` and `originals_` refer to.
  InputFile program_;
  AddressMap no_addresses_;
  FileFinder finder_;
  Modules modules_;
  Originals originals_;
  IdentityPrinter names_;
  std::unordered_map<const MethodIdentity*, MethodId> written_;
  /// By module, token and variant, since instances share their IL.
  std::map<std::tuple<ModuleIndex, Token, bool>, MethodCalls> calls_;
};

} // namespace r2rscope
