#pragma once

// Prints types and members as a C# programmer reads them. A token of a missing assembly prints as `[Name]0x02000012`.

#include "metadata/assembly.h"
#include "metadata/signature.h"

#include <cstdint>

namespace r2rscope {

enum class MethodStyle : uint8_t {
  /// `int Demo.Bag.Count(string label)`
  declaration,
  /// `Demo.Bag.Count(string)`
  reference,
};

/// Not shared between threads.
class NamePrinter {
public:
  explicit NamePrinter(const AssemblySet& assemblies) : assemblies_(&assemblies) {}

  void type(Text& out, const TypeNode& type);
  /// A TypeDef, TypeRef, TypeSpec or ExportedType. Generic parameters take the names that `user`, a MethodDef of the
  /// same module, gives them.
  void type(Text& out, ModuleIndex module, Token type, Token user = {});
  void method(Text& out, const MemberReference& method, const TypeStore& types, MethodStyle style);
  void field(Text& out, const MemberReference& field, const TypeStore& types);

private:
  class Walk;

  const AssemblySet* assemblies_;
  /// Kept between calls for their capacity.
  TypeStore signature_types_;
  TypeStore owner_types_;
};

} // namespace r2rscope
