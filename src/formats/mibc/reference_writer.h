// Turns the types and methods of any assemblies into references by name, in metadata of their own. Equal ones get one
// token, wherever they came from.
#pragma once

#include "formats/metadata/assembly.h"
#include "formats/metadata/metadata_writer.h"
#include "formats/metadata/signature.h"

#include <map>

namespace r2rscope {

/// Each function throws if an assembly that it needs is missing. The assemblies must outlive the writer.
class ReferenceWriter {
public:
  struct WrittenMethod {
    Token token{};
    /// Of its declaring type, and then of its generic arguments but for primitives. Not escaped.
    std::vector<std::string_view> assemblies;
  };

  MetadataWriter& metadata() { return metadata_; }

  WrittenMethod method(const AssemblySet& source, const MemberReference& method, const TypeStore& types);
  Token type(const AssemblySet& source, const TypeNode& type);

private:
  struct NamedType {
    Token token{};
    /// Empty for `__Canon`.
    std::string_view assembly;
  };

  /// What `write_type` is writing.
  struct Signature {
    const AssemblySet& source;
    /// Takes the assemblies of its types, unless it is null.
    std::vector<std::string_view>* assemblies = nullptr;
    ByteWriter bytes;
  };

  NamedType named_type(const Assembly& assembly, Token type, unsigned depth = 0);
  NamedType top_level_type(std::string_view assembly, std::string_view name_space, std::string_view name);
  void write_token(Signature& out, const NamedType& type);
  void write_type(Signature& out, const TypeNode& type);
  void write_arguments(Signature& out, TypeList arguments);
  Token declaring_type(const AssemblySet& source, const MemberReference& method, const TypeStore& types,
                       std::vector<std::string_view>& assemblies);
  uint32_t method_signature(const AssemblySet& source, const MemberReference& method);
  uint32_t stored(const Signature& signature);
  uint32_t stored(std::string_view name);
  void count_work(size_t bytes);

  MetadataWriter metadata_;
  std::map<std::pair<const Assembly*, Token>, NamedType> named_;
  TypeStore scratch_;
  size_t work_ = 0;
};

} // namespace r2rscope
