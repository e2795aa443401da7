#pragma once

// Finds the assembly that defines a type, through references and forwarders. That can be one which the source does not
// list, such as the core library of an app.

#include "formats/metadata/assembly.h"
#include "model/code_source.h"
#include "os/input_file.h"

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace r2rscope {

struct Type;

struct TypeAssembly {
  const Assembly* assembly = nullptr;
  /// Stands for it in the signatures that are read from it.
  ModuleIndex index{};
  /// Equal for assemblies that were compiled into one image.
  uint32_t unit = 0;
  bool is_precompiled = false;
  bool is_core_library = false;
  /// By the row of a TypeDef and of a TypeRef, for the TypeLoader to fill.
  std::vector<const Type*> defined;
  std::vector<const Type*> referenced;
  /// TypeDefs and ExportedTypes, by their names without namespace.
  std::optional<std::unordered_multimap<std::string_view, Token>> by_name;
  /// Set unless the source's modules own it.
  InputFile file;
  std::unique_ptr<const Assembly> owned;

  const Metadata& metadata() const { return assembly->metadata(); }
};

struct TypeDefinition {
  TypeAssembly* assembly = nullptr;
  Token token{};
};

/// What cannot be found is no fault: less is then known. Not shared between threads.
class TypeAssemblies {
public:
  explicit TypeAssemblies(const CodeSource& source) : source_(source), by_module_(source.modules().size()) {}

  /// One of the source's modules, or the `index` of one of these. Null if it is missing.
  TypeAssembly* of_module(ModuleIndex module);
  TypeAssembly* named(std::string_view name);
  /// Of a TypeRef.
  std::optional<TypeDefinition> resolve(TypeAssembly& user, Token reference, unsigned depth = 0);
  std::optional<TypeDefinition> of_core_library(std::string_view name_space, std::string_view name);

private:
  std::optional<TypeDefinition> find(TypeAssembly& assembly, std::string_view name_space, std::string_view name,
                                     Token enclosing, unsigned depth);
  TypeAssembly* search_for(std::string_view name);
  TypeAssembly* open(const std::filesystem::path& path, bool is_installed, std::optional<Guid> mvid);
  TypeAssembly& add(const Assembly& assembly, const InputFile& file, bool is_compiled_here);

  const CodeSource& source_;
  std::deque<TypeAssembly> assemblies_;
  std::vector<std::optional<TypeAssembly*>> by_module_;
  std::map<std::string, TypeAssembly*, std::less<>> by_name_;
};

} // namespace r2rscope
