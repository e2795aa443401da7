#pragma once

// Prints types and members as a C# programmer reads them. A token of a missing assembly prints as `[Name]0x02000012`.

#include "formats/metadata/assembly.h"
#include "formats/metadata/signature.h"
#include "model/name.h"

#include <cstdint>
#include <string_view>
#include <utility>

namespace r2rscope {

/// `int` for `System.Int32` or `Int32`; empty for a type that C# has no keyword for.
std::string_view keyword_for(std::string_view type_name);
/// Empty for a type that is more than its element.
std::string_view keyword_for(Element element);
bool is_keyword(std::string_view word);
/// Such a method is named with its result, since conversions differ in that alone.
bool is_conversion(std::string_view member_name);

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

  /// The same four, appended to a name with its parts.
  void type(Name& name, const TypeNode& type, NameDetail detail);
  void type(Name& name, ModuleIndex module, Token type, Token user, NameDetail detail);
  void method(Name& name, const MemberReference& method, const TypeStore& types, MethodStyle style, NameDetail detail);
  void field(Name& name, const MemberReference& field, const TypeStore& types, NameDetail detail);

  /// From now on, generic parameters that nothing else names take the names that this MethodDef gives them.
  void set_scope(const Assembly& assembly, Token method);
  /// Whether a name that used this scope of the present assembly would be the same now.
  bool is_in_scope(Token used) const { return used == Token{} || used == scope_type_ || used == scope_method_; }

  /// The narrowest of that method and its type on which the names since the last call depended; none if they did not.
  Token take_used_scope() { return std::exchange(used_scope_, Token{}); }

private:
  class Walk;

  const AssemblySet* assemblies_;
  const Assembly* scope_assembly_ = nullptr;
  Token scope_type_{};
  Token scope_method_{};
  Token used_scope_{};
  /// Kept between calls for their capacity.
  TypeStore signature_types_;
  TypeStore owner_types_;
};

} // namespace r2rscope
