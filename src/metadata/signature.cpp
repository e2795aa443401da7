#include "metadata/signature.h"

#include "base/limits.h"
#include "metadata/metadata.h"

#include <array>

namespace r2rscope {
namespace {

constexpr uint8_t convention_mask = 0x0f;
constexpr uint8_t vararg_convention = 0x05;
constexpr uint8_t generic_flag = 0x10;
constexpr uint8_t has_this_flag = 0x20;
constexpr uint8_t explicit_this_flag = 0x40;
constexpr uint32_t max_array_rank = 32;

uint32_t read_type_token(ByteReader& reader) {
  constexpr std::array tables{Table::type_def, Table::type_ref, Table::type_spec, Table::none};
  const uint32_t coded = read_compressed(reader);
  return raw(make_token(tables[coded & 3], coded >> 2));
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

Types TypeStore::read(ByteReader& reader, ModuleIndex module, ModuleIndex outer, uint32_t count) {
  const Types types{static_cast<uint32_t>(nodes_.size()), count};
  for (; count > 0; --count) {
    read_one(reader, module, outer, 0);
  }
  return types;
}

void TypeStore::read_one(ByteReader& reader, ModuleIndex module, ModuleIndex outer, unsigned depth) {
  if (depth > limits::signature_depth) {
    throw reader.bytes().error(Problem::limit, reader.position(),
                               concat("nests types past the limit of ", limits::signature_depth));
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
  case Element::typed_reference:
  case Element::native_int:
  case Element::native_uint:
  case Element::object:
  case Element::canon: break;
  default:
    if (node.element < Element::void_type || node.element > Element::string) {
      reader.bytes().fail(reader.position() - 1, "has the unknown element type ",
                          Hex{static_cast<uint8_t>(node.element)});
    }
  }
  node.extent = static_cast<uint32_t>(nodes_.size() - index);
  nodes_[index] = node;
}

MethodSignature read_method_signature(Bytes blob, ModuleIndex module, TypeStore& store) {
  ByteReader reader(blob.as("method signature"));
  const uint8_t convention = reader.byte();
  MethodSignature signature;
  // An explicit `this` is already among the parameters.
  signature.has_this = (convention & (has_this_flag | explicit_this_flag)) == has_this_flag;
  signature.is_vararg = (convention & convention_mask) == vararg_convention;
  signature.generic_count = (convention & generic_flag) != 0 ? read_compressed(reader) : 0;
  const uint32_t parameter_count = read_compressed(reader);
  signature.result = store.read(reader, module, module);
  signature.parameters = store.read(reader, module, module, parameter_count);
  return signature;
}

} // namespace r2rscope
