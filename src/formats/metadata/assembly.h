#pragma once

// What the tables of one assembly say about its types and methods.

#include "base/interface.h"
#include "base/lazy.h"
#include "formats/metadata/metadata.h"

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include <string_view>
#include <vector>

namespace r2rscope {

/// The bits of a MethodDef's implementation flags that are zero if its body is IL.
constexpr uint32_t code_type_mask = 0x0003;

/// The name of a TypeDef, TypeRef or ExportedType, escaped and ready to print.
struct TypeName {
  /// Where a list of generic arguments belongs: ``Outer`1.Inner`2`` has one after each part.
  struct Arity {
    uint32_t position = 0;
    uint32_t count = 0;
  };

  /// `Namespace.Outer.Inner`, without the arity suffixes.
  std::string text;
  std::vector<Arity> arities;
  /// The text starts with the namespace of the outermost type.
  uint32_t namespace_size = 0;
  /// Of a TypeDef.
  RowRange generic_parameters;
};

struct Parameter {
  /// Not escaped. Empty if the metadata gives none.
  std::string_view name;
  bool is_in = false;
  bool is_out = false;
};

class Assembly {
public:
  explicit Assembly(Bytes root);

  const Metadata& metadata() const { return metadata_; }

  /// Made once and kept.
  const TypeName& type_name(Token type) const;
  /// The TypeDef of a MethodDef or Field; the parent of a MemberRef.
  Token owner_of(Token member) const;
  /// Not escaped.
  std::string_view member_name(Token member) const;
  Bytes member_signature(Token member) const;
  /// Of a MethodDef, counting from 0 without `this`.
  Parameter parameter(Token method, uint32_t index) const;
  /// The GenericParam rows of a TypeDef or MethodDef; none for any other token.
  RowRange generic_parameters(Token owner) const;
  /// The MethodDef in a slot of an interface. A class's slots depend on its bases, so it gives none.
  std::optional<Token> interface_method(Token type, uint32_t slot) const;
  bool has_attribute(Token parent, std::string_view attribute_type) const {
    return attribute_value(parent, attribute_type).has_value();
  }
  /// The blob of its arguments, if the parent has it.
  std::optional<Bytes> attribute_value(Token parent, std::string_view attribute_type) const;

  /// Starts to bring what naming a MethodDef reads into the processor's cache.
  void prefetch_method(Token method) const;

private:
  TypeName make_type_name(Token type) const;

  Metadata metadata_;
  /// TypeDef rows, then TypeRef rows, then ExportedType rows.
  std::vector<Lazy<TypeName>> type_names_;
  /// By a member's row: its TypeDef row.
  Lazy<std::vector<uint32_t>> method_owners_;
  Lazy<std::vector<uint32_t>> field_owners_;
};

/// Finds the assemblies that a signature's module indices stand for.
class AssemblySet : public Interface {
public:
  /// Null if the assembly cannot be had. Throws for an index that means nothing.
  virtual const Assembly* find(ModuleIndex module) const = 0;
  /// Known even when the assembly is missing. Not escaped.
  virtual std::string_view name(ModuleIndex module) const = 0;

private:
  friend class NamePrinter;

  /// Counts towards limits::long_names.
  mutable std::atomic<size_t> long_name_bytes_ = 0;
};

} // namespace r2rscope
