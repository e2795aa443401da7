#pragma once

#include "model/method.h"
#include "model/name_printer.h"
#include "sources/process/type_system.h"

namespace r2rscope {

/// Names what a TypeSystem identified. Not shared between threads.
class IdentityPrinter {
public:
  /// `assemblies` must outlive it.
  explicit IdentityPrinter(const AssemblySet& assemblies) : names_(assemblies) {}

  std::string method(const MethodIdentity& method, MethodStyle style);
  /// With generic parameters in place of the arguments.
  std::string definition(const MethodIdentity& method);
  /// `signature` is one type.
  std::string type(Bytes signature);
  std::string field(ModuleIndex module, Token field, Bytes owner);

private:
  std::string dynamic_method(const MethodIdentity& method, MethodStyle style);

  NamePrinter names_;
  TypeStore types_;
};

/// Its module and token, with no code.
Method definition_of(const MethodIdentity& method);
/// With its generic arguments, which go in `types`.
MemberReference instance_of(const MethodIdentity& method, TypeStore& types);

} // namespace r2rscope
