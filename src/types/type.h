#pragma once

// Types as the runtime would load them: references resolved, generic arguments put in, and fields at their offsets.

#include "base/text.h"
#include "formats/metadata/signature.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

struct Type;
struct TypeAssembly;

struct TypeField {
  /// Escaped.
  std::string name;
  const Type* owner = nullptr;
  const Type* type = nullptr;
  /// From the start of the object, which is its method table's pointer; or of the struct, or the block of statics.
  uint32_t offset = 0;
  uint32_t size = 0;
  /// A static struct is kept in an object of its own, and the field refers to that.
  bool is_boxed = false;

  /// For the field behind a property or a primary constructor's parameter, the name of that.
  std::string_view written_name() const {
    const size_t close = name.starts_with('<') ? name.rfind('>') : 0;
    const std::string_view kind = close > 1 && close != std::string::npos ? std::string_view(name).substr(close) : "";
    return kind == ">k__BackingField" || kind == ">P" ? std::string_view(name).substr(1, close - 1) : name;
  }
};

struct FieldLayout {
  /// By offset, without those of the base class.
  std::vector<TypeField> fields;
  /// Null for a struct, and for a class that derives from `object`.
  const FieldLayout* base = nullptr;
  /// Of a class, up to the end of its last field.
  uint32_t size = 0;
  /// Of a struct as a field, and of an object on the heap.
  uint32_t alignment = 1;
  uint32_t object_alignment = 1;
  /// Where precompiled code counts a class's fields from, if its base class can change without it.
  uint32_t first_field_offset = 0;
  /// Of an inline array: how often its one field is repeated.
  uint32_t repeats = 0;
  bool has_references = false;
  /// Explicit offsets can make fields share bytes.
  bool may_overlap = false;
  /// It holds or derives from a type that is not compiled together with it.
  bool depends_on_others = false;
};

/// The runtime keeps a type's static fields in up to four blocks.
enum class StaticBlock : uint8_t { plain, references, thread_plain, thread_references };

enum class TypeKind : uint8_t {
  /// A value type whose assembly is missing, or a generic parameter that has no argument.
  unknown,
  /// A number, an enum or an unmanaged pointer.
  scalar,
  structure,
  by_ref,
  // The rest are references.
  /// A class or an interface. It has no definition if that cannot be had, or is `object` or `__Canon`.
  object,
  string,
  /// One dimension, counted from 0.
  vector,
  /// Any other array, and `System.Array`.
  array,
};

/// A TypeLoader has one object for each type, so they compare by address.
struct Type {
  TypeKind kind = TypeKind::unknown;
  /// Of a scalar.
  uint8_t size = 0;
  /// What a signature has for it, if it has no definition. For an enum, that of its integer.
  Element element = Element::void_type;
  TypeAssembly* assembly = nullptr;
  Token definition{};
  /// Of a vector, an array, a pointer or a byref.
  const Type* target = nullptr;
  std::vector<const Type*> arguments;

  bool is_reference() const { return kind >= TypeKind::object; }
  bool is_value_type() const { return kind == TypeKind::scalar || kind == TypeKind::structure; }
  bool is_float() const { return element == Element{0x0c} || element == Element{0x0d}; }

private:
  friend class TypeLoader;

  // Each is made on first use.
  mutable const Type* vector_ = nullptr;
  mutable const Type* by_ref_ = nullptr;
  mutable std::optional<const Type*> base_;
  mutable std::optional<std::unique_ptr<const FieldLayout>> layout_;
  mutable std::optional<std::vector<FieldLayout>> statics_;
};

/// What generic parameters stand for.
struct GenericContext {
  std::span<const Type* const> of_type;
  std::span<const Type* const> of_method;
};

/// `Dictionary<string, int>`, or `Entry` for a type nested in that: no namespaces and no enclosing types.
void print_short_name(Text& out, const Type& type);

/// `System.Collections.Generic.Dictionary.Entry.next`: no generic arguments.
void print_full_name(Text& out, const TypeField& field);

} // namespace r2rscope
