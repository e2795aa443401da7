#pragma once

// Types and members as structure. The grammar is ECMA-335 II.23.2, with the element types that ReadyToRun adds
// (the runtime's zapsig.cpp and siginfo.cpp).

#include "base/readers.h"
#include "formats/metadata/token.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

enum class Element : uint8_t {
  void_type = 0x01,
  string = 0x0e,
  pointer = 0x0f,
  by_ref = 0x10,
  value_type = 0x11,
  class_type = 0x12,
  type_parameter = 0x13,
  array = 0x14,
  generic_instance = 0x15,
  typed_reference = 0x16,
  native_int = 0x18,
  native_uint = 0x19,
  function_pointer = 0x1b,
  object = 0x1c,
  vector = 0x1d,
  method_parameter = 0x1e,
  required_modifier = 0x1f,
  optional_modifier = 0x20,
  /// A generic parameter named by its GenericParam row.
  parameter_row = 0x3b,
  native_value_type = 0x3d,
  /// Stands for any reference type in shared generic code.
  canon = 0x3e,
  module_override = 0x3f,
  sentinel = 0x41,
  pinned = 0x45,
};

/// One node of a type. A tree is stored in pre-order, so a node's children follow it.
///
/// | element                     | value               | children                  |
/// |-----------------------------|---------------------|---------------------------|
/// | class, value type, modifier | token               | of a modifier: the type   |
/// | type or method parameter    | its number          |                           |
/// | array                       | rank                | element type              |
/// | generic instance            |                     | definition, then arguments|
/// | function pointer            | calling convention  | result, then parameters   |
struct TypeNode {
  Element element = Element::void_type;
  ModuleIndex module{};
  uint32_t value = 0;
  uint32_t child_count = 0;
  /// Nodes in this subtree.
  uint32_t extent = 1;

  Token token() const { return Token{value}; }
};

/// Adjacent trees. Valid until their TypeStore changes.
class TypeList {
public:
  TypeList() = default;
  TypeList(const TypeNode* first, uint32_t size) : first_(first), size_(size) {}
  static TypeList children_of(const TypeNode& node) { return {&node + 1, node.child_count}; }

  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const TypeNode& front() const { return *first_; }
  TypeList rest() const { return {first_ + first_->extent, size_ - 1}; }
  /// Null past the end.
  const TypeNode* find(uint32_t index) const;

private:
  const TypeNode* first_ = nullptr;
  uint32_t size_ = 0;
};

/// Adjacent trees in a TypeStore, by position.
struct Types {
  uint32_t first = 0;
  uint32_t count = 0;
};

/// Holds the types that a signature mentions. Reusing one avoids allocation.
class TypeStore {
public:
  void clear() { nodes_.clear(); }
  TypeList operator[](Types types) const { return {nodes_.data() + types.first, types.count}; }

  /// Reads `count` types whose tokens belong to `module`. A module override does not reach into generic arguments:
  /// those belong to `outer`.
  Types read(ByteReader& reader, ModuleIndex module, ModuleIndex outer, uint32_t count = 1);

private:
  void read_one(ByteReader& reader, ModuleIndex module, ModuleIndex outer, unsigned depth);
  void read_compound(ByteReader& reader, ModuleIndex module, ModuleIndex outer, unsigned depth);

  std::vector<TypeNode> nodes_;
};

/// A MethodDefSig or MethodRefSig.
struct MethodSignature {
  bool has_this = false;
  bool is_vararg = false;
  uint32_t generic_count = 0;
  Types result;
  Types parameters;
};

MethodSignature read_method_signature(const Bytes& bytes, ModuleIndex module, TypeStore& store);
/// Reads no more than that.
Types read_result_type(const Bytes& bytes, ModuleIndex module, TypeStore& store);
/// Counts the parameters, and reads no type.
MethodSignature read_signature_header(const Bytes& bytes);

/// A method or field, as ReadyToRun refers to one. Its types are in a TypeStore that is kept beside it.
struct MemberReference {
  ModuleIndex module{};
  /// A MethodDef, Field or MemberRef. Unset when there is a `slot`.
  Token token{};
  /// A virtual slot or field index within the owner, as the older compiler sometimes gives.
  std::optional<uint32_t> slot;
  /// The exact declaring type, where the token alone does not give it.
  Types owner;
  Types arguments;
  Types constraint;
  bool unboxing_stub = false;
  bool instantiating_stub = false;
  bool async_variant = false;
};

} // namespace r2rscope
