#include "types/type_assemblies.h"

#include "base/limits.h"
#include "formats/pe/pe_file.h"
#include "formats/r2r/header.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// Above the index of any module of a source.
constexpr uint32_t first_own_index = 1U << 31;
/// The assemblies that a source compiled whole, and in a process the components of a composite.
constexpr uint32_t common_unit = UINT32_MAX;

/// The start of a ReadyToRun header.
struct NativeHeaderStart {
  uint32_t signature = 0;
  Version version;
  uint32_t flags = 0;
};

std::optional<NativeHeaderStart> native_header_of(const InputFile& file) {
  const PeFile pe(file.bytes());
  const RvaRange header = pe.cli_header().value_or(CliHeader{}).native_header;
  return header.size > 0 ? std::optional(pe.addresses().at(header, "ReadyToRun header").read<NativeHeaderStart>(0))
                         : std::nullopt;
}

std::unordered_multimap<std::string_view, Token> index_type_names(const Metadata& metadata) {
  std::unordered_multimap<std::string_view, Token> index;
  index.reserve(size_t{metadata.rows(Table::type_def)} + metadata.rows(Table::exported_type));
  for (const Column name : {column::type_def_name, column::exported_type_name}) {
    for (uint32_t row = 1; row <= metadata.rows(name.table); ++row) {
      index.emplace(metadata.string(name, row), make_token(name.table, row));
    }
  }
  return index;
}

Token enclosing_type_of(const Metadata& metadata, Token type) {
  const RowRange rows = metadata.find_rows(column::nested_class, type);
  return rows.size() > 0 ? metadata.token(column::enclosing_class, rows.first) : Token{};
}

} // namespace

TypeAssembly& TypeAssemblies::add(const Assembly& assembly, const InputFile& file, bool is_compiled_here) {
  const Metadata& metadata = assembly.metadata();
  const Guid mvid = metadata.mvid();
  const std::string_view name = metadata.assembly_name();
  // An assembly can be reached by several indices, and by its name.
  for (TypeAssembly& known : assemblies_) {
    if (known.metadata().mvid() == mvid && known.metadata().assembly_name() == name) {
      return known;
    }
  }
  const std::optional<NativeHeaderStart> header = file.bytes().empty() ? std::nullopt : native_header_of(file);
  const bool is_component = header && (header->flags & header_flag::component) != 0;
  const auto number = static_cast<uint32_t>(assemblies_.size());
  return assemblies_.emplace_back(
      TypeAssembly{.assembly = &assembly,
                   .index = ModuleIndex{first_own_index + number},
                   .unit = is_compiled_here || (is_component && source_.traits().is_of_process) ? common_unit : number,
                   // The compiler lays out what it only refers to as if that were precompiled too.
                   .is_precompiled = header.has_value() || !source_.traits().is_of_process,
                   .is_core_library = name == core_library_name,
                   .defined = std::vector<const Type*>(size_t{metadata.rows(Table::type_def)} + 1),
                   .referenced = std::vector<const Type*>(size_t{metadata.rows(Table::type_ref)} + 1)});
}

TypeAssembly* TypeAssemblies::of_module(ModuleIndex module) {
  if (raw(module) >= by_module_.size()) {
    const uint32_t number = raw(module) - first_own_index;
    return number < assemblies_.size() ? &assemblies_[number] : nullptr;
  }
  std::optional<TypeAssembly*>& known = by_module_[raw(module)];
  if (!known) {
    known = nullptr;
    const Modules& modules = source_.modules();
    if (const Assembly* assembly = modules.find(module)) {
      const auto is_same = [&](ModuleIndex each) { return modules.name(each) == modules.name(module); };
      known = &add(*assembly, modules.file(module), std::ranges::any_of(modules.compiled(), is_same));
    }
  }
  return *known;
}

TypeAssembly* TypeAssemblies::named(std::string_view name) {
  const auto known = by_name_.find(name);
  return known != by_name_.end() ? known->second : by_name_.emplace(name, search_for(name)).first->second;
}

TypeAssembly* TypeAssemblies::search_for(std::string_view name) {
  const Modules& modules = source_.modules();
  const std::optional<ModuleIndex> listed = modules.find_by_name(name);
  // Asking the modules for any other would report it if it is missing.
  if (listed && (source_.traits().is_of_process || std::ranges::count(modules.compiled(), *listed) > 0)) {
    return of_module(*listed);
  }
  const std::optional<Guid> mvid = listed ? modules.required_mvid(*listed) : std::nullopt;
  const std::string file_name = concat(name, ".dll");
  for (const bool is_installed : {false, true}) {
    const FileFinder& finder = source_.finder();
    for (const std::filesystem::path& path : is_installed ? finder.installed(file_name) : finder.nearby(file_name)) {
      TypeAssembly* found = nullptr;
      if (succeeds([&] { found = open(path, is_installed, mvid); }) && found != nullptr) {
        return found;
      }
    }
  }
  return nullptr;
}

/// Precompiled code depends on nothing of another assembly's that a patch may change, so any build of the same release
/// will do. The JIT's code depends on the very build, and so only forwarders are taken from any other.
TypeAssembly* TypeAssemblies::open(const std::filesystem::path& path, bool is_installed, std::optional<Guid> mvid) {
  InputFile file = source_.finder().open(path);
  const PeFile pe(file.bytes());
  auto assembly =
      std::make_unique<const Assembly>(pe.addresses().at(pe.cli_header().value_or(CliHeader{}).metadata, "metadata"));
  const Metadata& metadata = assembly->metadata();
  const bool only_forwards = metadata.rows(Table::type_def) <= 1;
  const bool is_same_release =
      native_header_of(file).value_or(NativeHeaderStart{}).version.major == source_.version().major;
  const bool may_be_used = !source_.traits().is_of_process && (!is_installed || is_same_release);
  if (mvid ? metadata.mvid() != *mvid : !only_forwards && !may_be_used) {
    return nullptr;
  }
  TypeAssembly& added = add(*assembly, file, false);
  if (added.assembly == assembly.get()) {
    added.file = std::move(file);
    added.owned = std::move(assembly);
  }
  return &added;
}

std::optional<TypeDefinition> TypeAssemblies::resolve(TypeAssembly& user, Token reference, unsigned depth) {
  if (depth > limits::signature_depth) {
    return std::nullopt;
  }
  const Metadata& metadata = user.metadata();
  const Token scope = metadata.token(column::type_ref_scope, row_of(reference));
  std::optional<TypeDefinition> outer;
  if (table_of(scope) == Table::type_ref) {
    outer = resolve(user, scope, depth + 1);
  } else if (table_of(scope) == Table::assembly_ref) {
    outer = TypeDefinition{named(metadata.string(column::assembly_ref_name, row_of(scope)))};
  } else if (table_of(scope) == Table::module) {
    outer = TypeDefinition{&user};
  }
  if (!outer || outer->assembly == nullptr) {
    return std::nullopt;
  }
  return find(*outer->assembly, metadata.string(column::type_ref_namespace, row_of(reference)),
              metadata.string(column::type_ref_name, row_of(reference)), outer->token, depth);
}

std::optional<TypeDefinition> TypeAssemblies::of_core_library(std::string_view name_space, std::string_view name) {
  TypeAssembly* core = named(core_library_name);
  return core != nullptr ? find(*core, name_space, name, {}, 0) : std::nullopt;
}

std::optional<TypeDefinition> TypeAssemblies::find(TypeAssembly& assembly, std::string_view name_space,
                                                   std::string_view name, Token enclosing, unsigned depth) {
  const Metadata& metadata = assembly.metadata();
  if (!assembly.by_name) {
    assembly.by_name = index_type_names(metadata);
  }
  size_t tries = 0;
  for (auto [each, end] = assembly.by_name->equal_range(name); each != end && ++tries < limits::namesake_types;
       ++each) {
    const Token type = each->second;
    if (table_of(type) == Table::type_def) {
      if (metadata.string(column::type_def_namespace, row_of(type)) == name_space &&
          enclosing_type_of(metadata, type) == enclosing) {
        return TypeDefinition{&assembly, type};
      }
    } else if (const Token scope = metadata.token(column::exported_type_scope, row_of(type));
               table_of(scope) == Table::assembly_ref && enclosing == Token{} && depth <= limits::signature_depth &&
               metadata.string(column::exported_type_namespace, row_of(type)) == name_space) {
      TypeAssembly* next = named(metadata.string(column::assembly_ref_name, row_of(scope)));
      return next != nullptr ? find(*next, name_space, name, enclosing, depth + 1) : std::nullopt;
    }
  }
  return std::nullopt;
}

} // namespace r2rscope
