#include "formats/metadata/signature.h"

#include "base/limits.h"
#include "formats/metadata/metadata.h"

#include <array>

namespace r2rscope {
namespace {

constexpr uint8_t convention_mask = 0x0f;
constexpr uint8_t vararg_convention = 0x05;
constexpr uint8_t generic_flag = 0x10;
constexpr uint8_t has_this_flag = 0x20;
constexpr uint8_t explicit_this_flag = 0x40;
constexpr uint32_t max_array_rank = 32;

bool is_whole_type(Element element) {
  constexpr auto bit = [](Element each) { return uint64_t{1} << static_cast<unsigned>(each); };
  constexpr uint64_t whole = (bit(Element::pointer) - bit(Element::void_type)) | bit(Element::typed_reference) |
                             bit(Element::native_int) | bit(Element::native_uint) | bit(Element::object) |
                             bit(Element::canon);
  return element <= Element::canon && (whole & bit(element)) != 0;
}

[[gnu::always_inline]] inline uint32_t read_type_token(ByteReader& reader) {
  static constexpr std::array tables{Table::type_def, Table::type_ref, Table::type_spec, Table::none};
  const uint32_t coded = read_compressed(reader);
  return raw(make_token(tables[coded & 3], coded >> 2));
}

[[noreturn, gnu::cold, gnu::noinline]] void fail_limit(const ByteReader& reader, std::string_view what, size_t limit) {
  throw reader.bytes().error(Problem::limit, reader.position(), concat(what, " the limit of ", limit));
}

void check_type_count(const ByteReader& reader, size_t count) {
  if (count > limits::signature_types) {
    fail_limit(reader, "has more types than", limits::signature_types);
  }
}

/// Returns the rank. Sizes and lower bounds are no part of an array type's identity.
uint32_t read_array_shape(ByteReader& reader) {
  const uint32_t rank = read_compressed(reader);
  if (rank > max_array_rank) {
    reader.fail("has an array of rank ", rank);
  }
  for (int list = 0; rank > 0 && list < 2; ++list) {
    for (uint32_t count = read_compressed(reader); count > 0; --count) {
      read_compressed(reader);
    }
  }
  return rank;
}

[[gnu::always_inline]] inline MethodSignature read_convention(ByteReader& reader) {
  const uint8_t convention = reader.byte();
  MethodSignature signature;
  // An explicit `this` is already among the parameters.
  signature.has_this = (convention & (has_this_flag | explicit_this_flag)) == has_this_flag;
  signature.is_vararg = (convention & convention_mask) == vararg_convention;
  signature.generic_count = (convention & generic_flag) != 0 ? read_compressed(reader) : 0;
  signature.parameters.count = reader.checked_count(read_compressed(reader));
  return signature;
}

} // namespace

const TypeNode* TypeList::find(uint32_t index) const {
  if (index >= size_) {
    return nullptr;
  }
  const TypeNode* node = first_;
  for (; index > 0; --index) {
    node += node->extent;
  }
  return node;
}

[[gnu::always_inline]] inline void TypeStore::read_one(ByteReader& reader, ModuleIndex module, ModuleIndex outer,
                                                       unsigned depth) {
  // Most types are one byte, which needs none of what follows.
  if (const auto first = static_cast<Element>(reader.peek()); is_whole_type(first)) [[likely]] {
    reader.byte();
    TypeNode& leaf = nodes_.emplace_back();
    leaf.element = first;
    leaf.module = module;
  } else {
    read_compound(reader, module, outer, depth);
  }
}

Types TypeStore::read(ByteReader& reader, ModuleIndex module, ModuleIndex outer, uint32_t count) {
  const Types types{static_cast<uint32_t>(nodes_.size()), count};
  for (; count > 0; --count) {
    read_one(reader, module, outer, 0);
    check_type_count(reader, nodes_.size() - types.first);
  }
  return types;
}

void TypeStore::read_compound(ByteReader& reader, ModuleIndex module, ModuleIndex outer, unsigned depth) {
  if (depth >= limits::signature_depth) {
    fail_limit(reader, "nests types past", limits::signature_depth);
  }
  TypeNode node{static_cast<Element>(reader.byte()), module};
  if (node.element == Element::module_override || node.element == Element::sentinel) {
    read_one(reader, node.element == Element::sentinel ? module : ModuleIndex{read_compressed(reader)}, outer,
             depth + 1);
    return;
  }
  const size_t index = nodes_.size();
  nodes_.emplace_back();
  const auto read_children = [&](uint32_t count, ModuleIndex context) {
    node.child_count += count;
    for (; count > 0; --count) {
      read_one(reader, context, outer, depth + 1);
      check_type_count(reader, nodes_.size() - index);
    }
  };
  switch (node.element) {
  case Element::value_type:
  case Element::class_type: node.value = read_type_token(reader); break;
  case Element::type_parameter:
  case Element::method_parameter:
  case Element::parameter_row: node.value = read_compressed(reader); break;
  case Element::required_modifier:
  case Element::optional_modifier: node.value = read_type_token(reader); [[fallthrough]];
  case Element::pointer:
  case Element::by_ref:
  case Element::vector:
  case Element::native_value_type:
  case Element::pinned: read_children(1, module); break;
  case Element::array:
    read_children(1, module);
    node.value = read_array_shape(reader);
    break;
  case Element::generic_instance:
    read_children(1, module);
    read_children(read_compressed(reader), outer);
    break;
  case Element::function_pointer:
    node.value = reader.byte();
    read_children(read_compressed(reader) + 1, outer);
    break;
  default:
    reader.bytes().fail(reader.position() - 1, "has the unknown element type ",
                        Hex{static_cast<uint8_t>(node.element)});
  }
  // Field by field, since loading them whole just after they were stored apart stalls the processor.
  TypeNode& stored = nodes_[index];
  stored.element = node.element;
  stored.module = module;
  stored.value = node.value;
  stored.child_count = node.child_count;
  stored.extent = static_cast<uint32_t>(nodes_.size() - index);
}

MethodSignature read_method_signature(const Bytes& bytes, ModuleIndex module, TypeStore& store) {
  ByteReader reader(bytes.as("method signature"));
  MethodSignature signature = read_convention(reader);
  signature.result = store.read(reader, module, module);
  signature.parameters = store.read(reader, module, module, signature.parameters.count);
  return signature;
}

Types read_result_type(const Bytes& bytes, ModuleIndex module, TypeStore& store) {
  ByteReader reader(bytes.as("method signature"));
  read_convention(reader);
  return store.read(reader, module, module);
}

MethodSignature read_signature_header(const Bytes& bytes) {
  ByteReader reader(bytes.as("method signature"));
  return read_convention(reader);
}

} // namespace r2rscope
