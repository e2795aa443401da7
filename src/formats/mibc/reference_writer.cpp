#include "formats/mibc/reference_writer.h"

#include "base/escape.h"
#include "base/limits.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// No such assembly exists. The compiler answers for it.
constexpr std::string_view canon_assembly = "System.Private.Canon";
constexpr std::string_view canon_name = "__Canon";

const Assembly& needed_assembly(const AssemblySet& source, ModuleIndex module) {
  const Assembly* assembly = source.find(module);
  if (assembly == nullptr) {
    fail(Problem::reference, "assembly ", Escaped{source.name(module)}, " was not found");
  }
  return *assembly;
}

} // namespace

void ReferenceWriter::count_work(size_t bytes) {
  work_ += bytes;
  if (work_ > limits::mibc_references) {
    fail(Problem::limit, "the profile's names and signatures add up to more than the limit of ",
         limits::mibc_references >> 20, " MiB");
  }
}

uint32_t ReferenceWriter::stored(const Signature& signature) {
  count_work(signature.bytes.size());
  return metadata_.blob(signature.bytes.chars());
}

uint32_t ReferenceWriter::stored(std::string_view name) {
  count_work(name.size());
  return metadata_.string(name);
}

ReferenceWriter::NamedType ReferenceWriter::top_level_type(std::string_view assembly, std::string_view name_space,
                                                           std::string_view name) {
  const bool is_canon = name == canon_name && name_space == "System";
  const std::string_view home = is_canon ? canon_assembly : assembly;
  // The compiler finds an assembly by its name alone.
  MetadataWriter::Cells reference{};
  reference[column::assembly_ref_name.index] = stored(home);
  const Token scope = metadata_.row(Table::assembly_ref, reference);
  return {metadata_.row(Table::type_ref, {raw(scope), stored(name), stored(name_space)}), is_canon ? "" : assembly};
}

ReferenceWriter::NamedType ReferenceWriter::named_type(const Assembly& assembly, Token type, unsigned depth) {
  if (const auto known = named_.find({&assembly, type}); known != named_.end()) {
    return known->second;
  }
  if (depth > limits::signature_depth) {
    fail(Problem::limit, "type ", type, " is nested past the limit of ", limits::signature_depth);
  }
  const Metadata& metadata = assembly.metadata();
  const uint32_t row = row_of(type);
  const bool is_defined = table_of(type) == Table::type_def;
  Token scope{};
  if (table_of(type) == Table::type_ref) {
    scope = metadata.token(column::type_ref_scope, row);
  } else if (!is_defined) {
    metadata.fail_token(type, "named type");
  } else if (const RowRange nesting = metadata.find_rows(column::nested_class, type); nesting.size() > 0) {
    scope = metadata.token(column::enclosing_class, nesting.first);
  }
  const std::string_view name = metadata.string(is_defined ? column::type_def_name : column::type_ref_name, row);
  const std::string_view name_space =
      metadata.string(is_defined ? column::type_def_namespace : column::type_ref_namespace, row);

  NamedType written;
  if (table_of(scope) == table_of(type)) {
    written = named_type(assembly, scope, depth + 1);
    written.token = metadata_.row(Table::type_ref, {raw(written.token), stored(name), stored(name_space)});
  } else if (table_of(scope) == Table::assembly_ref) {
    written = top_level_type(metadata.string(column::assembly_ref_name, row_of(scope)), name_space, name);
  } else {
    written = top_level_type(metadata.assembly_name(), name_space, name);
  }
  return named_[{&assembly, type}] = written;
}

void ReferenceWriter::write_token(Signature& out, const NamedType& type) {
  constexpr uint32_t type_ref_tag = 1;
  write_compressed_number(out.bytes, (row_of(type.token) << 2) | type_ref_tag);
  if (out.assemblies != nullptr && !type.assembly.empty()) {
    count_work(type.assembly.size());
    out.assemblies->push_back(type.assembly);
  }
}

void ReferenceWriter::write_arguments(Signature& out, TypeList arguments) {
  write_compressed_number(out.bytes, arguments.size());
  for (; !arguments.empty(); arguments = arguments.rest()) {
    write_type(out, arguments.front());
  }
}

void ReferenceWriter::write_type(Signature& out, const TypeNode& type) {
  TypeList children = TypeList::children_of(type);
  out.bytes.byte(static_cast<uint8_t>(type.element == Element::canon ? Element::class_type : type.element));
  switch (type.element) {
  case Element::canon: write_token(out, top_level_type("", "System", canon_name)); break;
  case Element::class_type:
  case Element::value_type:
  case Element::required_modifier:
  case Element::optional_modifier:
    write_token(out, named_type(needed_assembly(out.source, type.module), type.token()));
    break;
  case Element::type_parameter:
  case Element::method_parameter: write_compressed_number(out.bytes, type.value); break;
  case Element::function_pointer:
    out.bytes.byte(static_cast<uint8_t>(type.value));
    write_compressed_number(out.bytes, type.child_count - 1);
    break;
  case Element::generic_instance:
    write_type(out, children.front());
    write_arguments(out, children.rest());
    return;
  case Element::parameter_row:
  case Element::native_value_type: fail(Problem::unsupported, "a type is of a kind that metadata cannot name");
  default: break;
  }
  for (; !children.empty(); children = children.rest()) {
    write_type(out, children.front());
  }
  if (type.element == Element::array) {
    // The shape that C# gives every array: no sizes, and each lower bound 0.
    write_compressed_number(out.bytes, type.value);
    out.bytes.byte(0);
    write_compressed_number(out.bytes, type.value);
    out.bytes.zeros(type.value);
  }
}

Token ReferenceWriter::type(const AssemblySet& source, const TypeNode& type) {
  count_work(1);
  if (type.element == Element::class_type || type.element == Element::value_type) {
    return named_type(needed_assembly(source, type.module), type.token()).token;
  }
  Signature signature{source};
  write_type(signature, type);
  return metadata_.row(Table::type_spec, {stored(signature)});
}

Token ReferenceWriter::declaring_type(const AssemblySet& source, const MemberReference& method, const TypeStore& types,
                                      std::vector<std::string_view>& assemblies) {
  const Assembly& assembly = needed_assembly(source, method.module);
  const TypeNode* owner = method.owner.count > 0 ? &types[method.owner].front() : nullptr;
  if (owner == nullptr || owner->element != Element::generic_instance) {
    const Token parent = assembly.owner_of(method.token);
    if (table_of(parent) != Table::type_spec) {
      const NamedType named = named_type(assembly, parent);
      assemblies.push_back(named.assembly);
      return named.token;
    }
    ByteReader reader(assembly.metadata().blob(column::type_spec_signature, row_of(parent)).as("type signature"));
    scratch_.clear();
    const Types read = scratch_.read(reader, method.module, method.module);
    owner = &scratch_[read].front();
  }
  Signature signature{source, &assemblies};
  write_type(signature, *owner);
  return metadata_.row(Table::type_spec, {stored(signature)});
}

uint32_t ReferenceWriter::method_signature(const AssemblySet& source, const MemberReference& method) {
  const Bytes bytes = needed_assembly(source, method.module).member_signature(method.token);
  scratch_.clear();
  const MethodSignature read = read_method_signature(bytes, method.module, scratch_);
  Signature signature{source};
  signature.bytes.byte(bytes.read<uint8_t>(0));
  if (read.generic_count > 0) {
    write_compressed_number(signature.bytes, read.generic_count);
  }
  write_compressed_number(signature.bytes, read.parameters.count);
  write_type(signature, scratch_[read.result].front());
  for (TypeList each = scratch_[read.parameters]; !each.empty(); each = each.rest()) {
    write_type(signature, each.front());
  }
  return stored(signature);
}

ReferenceWriter::WrittenMethod ReferenceWriter::method(const AssemblySet& source, const MemberReference& method,
                                                       const TypeStore& types) {
  constexpr uint8_t instantiation = 0x0a;
  count_work(1);
  WrittenMethod written;
  const Token owner = declaring_type(source, method, types, written.assemblies);
  const uint32_t name = stored(needed_assembly(source, method.module).member_name(method.token));
  written.token = metadata_.row(Table::member_ref, {raw(owner), name, method_signature(source, method)});
  if (method.arguments.count > 0) {
    Signature arguments{source, &written.assemblies};
    arguments.bytes.byte(instantiation);
    write_arguments(arguments, types[method.arguments]);
    written.token = metadata_.row(Table::method_spec, {raw(written.token), stored(arguments)});
  }
  return written;
}

} // namespace r2rscope
