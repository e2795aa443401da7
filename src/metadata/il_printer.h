#pragma once

#include "metadata/il_body.h"
#include "metadata/name_printer.h"

namespace r2rscope {

/// Prints IL, naming what its tokens stand for as the listing does. Not shared between threads.
class IlPrinter {
public:
  explicit IlPrinter(const AssemblySet& assemblies) : assemblies_(&assemblies), names_(assemblies) {}

  /// Names the MethodDef whose IL follows. Throws if its assembly is missing.
  void start(ModuleIndex module, Token method);

  /// `callvirt System.String.Trim()`, without the offset.
  void instruction(Text& out, const IlInstruction& instruction);
  /// A type, method, field, string or call-site signature.
  void token(Text& out, Token token);
  /// Such as a local's. Generic parameters have the names that the method gives them.
  void type(Text& out, const TypeNode& type) { names_.type(out, type); }

private:
  void member(Text& out, Token token);
  void call_site(Text& out, Token token);

  const AssemblySet* assemblies_;
  const Assembly* assembly_ = nullptr;
  ModuleIndex module_{};
  NamePrinter names_;
  TypeStore types_;
};

} // namespace r2rscope
