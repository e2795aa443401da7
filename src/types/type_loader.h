#pragma once

#include "arch/operations/managed_abi.h"
#include "base/key_index.h"
#include "model/code_source.h"
#include "types/type.h"
#include "types/type_assemblies.h"

#include <array>
#include <deque>
#include <span>
#include <vector>

namespace r2rscope {

/// Makes the types that a source's signatures mention, and keeps them for as long as it lasts. What is missing or
/// cannot be laid out is unknown or null; only damaged metadata throws. Not shared between threads.
class TypeLoader {
public:
  explicit TypeLoader(const CodeSource& source);

  uint32_t pointer_size() const { return pointer_size_; }
  const ManagedAbi& abi() const { return abi_; }
  TypeAssemblies& assemblies() { return assemblies_; }

  const Type& unknown() const { return *built_in_.front(); }
  /// `object`, `string`, `__Canon` or a number.
  const Type& built_in(Element element) const;
  const Type& resolve(const TypeNode& node, const GenericContext& context);
  std::vector<const Type*> resolve(TypeList nodes, const GenericContext& context);
  /// A TypeDef, TypeRef or TypeSpec.
  const Type& resolve(TypeAssembly& assembly, Token token, const GenericContext& context);
  /// A class of the core library's, or `object` if that is missing.
  const Type& core_class(std::string_view name_space, std::string_view name);
  /// What a runtime-async method keeps its state in.
  const Type& continuation() { return core_class("System.Runtime.CompilerServices", "Continuation"); }
  /// Of a field, by its row.
  const Type& type_of_field(const Type& owner, uint32_t row);
  const Type& instance(const Type& generic, std::span<const Type* const> arguments);
  const Type& vector_of(const Type& element);
  const Type& by_ref_to(const Type& target);

  /// Null unless it is a class that derives from another than `object`. Unknown if that is missing.
  const Type* base_of(const Type& type);
  /// Of two reference types: the most derived one that both are known to be.
  const Type& common_type(const Type& first, const Type& second, unsigned depth = 0);
  /// Whether the first is the second or derives from it, whatever their generic arguments.
  bool derives_from(const Type& type, const Type& base);
  static bool is_delegate(const Type& type);

  /// Of a class or a struct. Null unless every offset is certain.
  const FieldLayout* layout_of(const Type& type) { return type.layout_ ? type.layout_->get() : make_layout(type); }
  const FieldLayout* statics_of(const Type& type, StaticBlock block);

  /// As a field or an element. 0 if that is not known.
  uint32_t size_of(const Type& type) {
    if (type.kind != TypeKind::structure) {
      return type.kind >= TypeKind::by_ref ? pointer_size_ : type.size;
    }
    const FieldLayout* layout = layout_of(type);
    return layout != nullptr ? layout->size : 0;
  }

private:
  class Nesting;

  Type& add(TypeKind kind, Element element);
  const Type& defined(TypeAssembly& assembly, Token token);
  const Type& define(TypeAssembly& assembly, Token token);
  const Type& resolve_named(const TypeNode& node, const GenericContext& context);
  const Type& resolve_instance(const TypeNode& node, const GenericContext& context);
  const Type* common_instance(const Type& first, const Type& second);
  const FieldLayout* make_layout(const Type& type);

  const CodeSource& source_;
  ManagedAbi abi_;
  uint32_t pointer_size_;
  TypeAssemblies assemblies_;
  std::deque<Type> types_;
  /// By element. The first is the unknown type.
  std::array<const Type*, 0x40> built_in_{};
  /// Into `types_`, by the addresses of the definition and the arguments.
  KeyIndex instances_;
  std::vector<const Type*> key_;
  /// The arguments of the instances that are being resolved.
  std::vector<const Type*> pending_;
  unsigned depth_ = 0;
};

} // namespace r2rscope
