#include "model/originals.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "base/inflate.h"
#include "formats/pe/pe_file.h"
#include "os/files.h"
#include "os/path.h"

#include <algorithm>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

/// An opcode that means nothing.
constexpr std::string_view stripped_body = "\xfe\x24";

/// The compilers have IL of their own for these, and ignore what the core library holds (crossgen2's
/// ReadyToRunILProvider.cs, and the runtime's jitinterface.cpp).
bool has_replaced_il(const Assembly& assembly, Token method) {
  constexpr auto types =
      std::to_array<std::string_view>({"System.Runtime.CompilerServices.Unsafe",
                                       "Internal.Runtime.CompilerServices.Unsafe", "System.Threading.Volatile"});
  return std::ranges::count(types, assembly.type_name(assembly.owner_of(method)).text) > 0 &&
         assembly.metadata().assembly_name() == core_library_name &&
         assembly.has_attribute(method, "System.Runtime.CompilerServices.IntrinsicAttribute");
}

void require_pdb_id(const PortablePdb& pdb, const DebugDirectory& directory) {
  if (!directory.portable_pdb) {
    fail(Problem::reference, "is not this assembly's, which was built without a portable PDB");
  }
  if (pdb.id() != directory.portable_pdb->id) {
    fail(Problem::reference, "is of another build, with id ", HexBytes{pdb.id()}, " and not ",
         HexBytes{directory.portable_pdb->id});
  }
}

Diagnostic unused_pdb(const fs::path& path, const Error& error) {
  return {error.problem(), concat("PDB ", Escaped{text_of(path)}, " was not used: ", error.what())};
}

InputFile unpack_pdb(const InputFile& assembly, Bytes stored) {
  if (!stored.starts_with("MPDB")) {
    stored.fail(0, "lacks the MPDB signature");
  }
  return {assembly.path(), inflate(stored.from(8), stored.read<uint32_t>(4))};
}

/// The file of that name, or else one whose name differs in letter case alone, as on Windows it may.
std::optional<fs::path> file_named(const fs::path& folder, const fs::path& name) {
  if (is_plain_file(folder / name)) {
    return folder / name;
  }
  const std::string wanted = lower_case(text_of(name));
  for (const fs::path& entry : entries_of(folder / ".")) {
    if (lower_case(text_of(entry.filename())) == wanted && is_plain_file(entry)) {
      return folder / entry.filename();
    }
  }
  return std::nullopt;
}

} // namespace

bool is_runtime_async(const Assembly& assembly, Token method) {
  constexpr uint32_t async_flag = 0x2000;
  return (assembly.metadata().value(column::method_impl_flags, row_of(method)) & async_flag) != 0;
}

Originals::Originals(const InputFile& file, const Modules& modules, IlFileReader read_il_file,
                     const PdbOptions& options, Diagnostics& diagnostics)
    : file_(file), read_il_file_(read_il_file), modules_(modules), reads_pdbs_(options.enabled),
      il_files_(modules.size()), pdbs_(modules.size()) {
  for (const fs::path& path : reads_pdbs_ ? std::span(options.paths) : std::span<const fs::path>()) {
    if (is_folder(path)) {
      folders_.push_back(path);
      continue;
    }
    try {
      given_.push_back(std::make_shared<const PortablePdb>(InputFile::open(path)));
    } catch (const Error& error) {
      diagnostics.add(error.problem(), unused_pdb(path, error).message);
    }
  }
}

const InputFile& Originals::file_of(ModuleIndex module) const {
  return modules_.is_embedded(module) ? file_ : modules_.file(module);
}

const IlFile& Originals::il_file(ModuleIndex module) const {
  const InputFile& file = file_of(module);
  return il_files_[raw(module)].get([&] { return read_il_file_(file.bytes()); });
}

bool Originals::is_stripped(ModuleIndex module, Token method) const {
  if (table_of(method) != Table::method_def || modules_.find(module) == nullptr || !il_file(module).has_stubs) {
    return false;
  }
  const std::optional<IlBody> body = body_or_stub(module, method);
  return body && body->code.chars() == stripped_body;
}

bool Originals::has_own_il(const Method& method) const {
  const Assembly* assembly = modules_.find(method.module);
  if (assembly == nullptr || method.is_resumption_stub || table_of(method.token) != Table::method_def) {
    return false;
  }
  const uint32_t flags = assembly->metadata().value(column::method_impl_flags, row_of(method.token));
  // A runtime-async method returns its task from a thunk. Any other's variants are both compiled from its IL.
  return (flags & code_type_mask) == 0 && !method.is_stub &&
         (method.is_async_variant || !is_runtime_async(*assembly, method.token)) &&
         !has_replaced_il(*assembly, method.token);
}

std::optional<IlBody> Originals::il(const Method& method) const {
  return has_own_il(method) ? stored_il(method.module, method.token) : std::nullopt;
}

std::optional<IlBody> Originals::stored_il(ModuleIndex module, Token method) const {
  return is_stripped(module, method) ? std::nullopt : body_or_stub(module, method);
}

std::optional<IlBody> Originals::body_or_stub(ModuleIndex module, Token method) const {
  const Assembly* assembly = modules_.find(module);
  if (assembly == nullptr) {
    return std::nullopt;
  }
  const Rva rva{assembly->metadata().value(column::method_rva, row_of(method))};
  return rva == Rva{} ? std::nullopt : std::optional(IlBody::read(il_file(module).addresses.at(rva, "IL body")));
}

void Originals::read_source(const Method& method, MethodSource& source) const {
  source.clear();
  if (const PortablePdb* found = pdb(method.module); found != nullptr && has_own_il(method)) {
    found->read_method(method.token, source);
  }
}

const PortablePdb* Originals::pdb(ModuleIndex module) const {
  if (!reads_pdbs_ || modules_.find(module) == nullptr) {
    return nullptr;
  }
  return pdbs_[raw(module)].get([&] { return find_pdb(module); }).pdb.get();
}

Originals::FoundPdb Originals::find_pdb(ModuleIndex module) const {
  const InputFile& assembly = file_of(module);
  try {
    const DebugDirectory directory = DebugDirectory::read(PeFile(assembly.bytes()));
    for (const std::shared_ptr<const PortablePdb>& given : given_) {
      if (directory.portable_pdb && given->id() == directory.portable_pdb->id) {
        return {given};
      }
    }
    if (directory.embedded_pdb.empty()) {
      return search_folders(assembly, directory);
    }
    auto embedded = std::make_shared<const PortablePdb>(unpack_pdb(assembly, directory.embedded_pdb));
    require_pdb_id(*embedded, directory);
    return {embedded};
  } catch (const Error& error) {
    return {nullptr, Diagnostic{error.problem(), concat("the PDB of ", Escaped{modules_.name(module)},
                                                        " was not used: ", error.what())}};
  }
}

/// Of the path that the assembly records only the file name counts, so an input can lead to no other folder.
Originals::FoundPdb Originals::search_folders(const InputFile& assembly, const DebugDirectory& directory) const {
  std::vector<fs::path> folders = folders_;
  // A bundle stands where its members' folder would, and their PDBs lie beside it.
  const fs::path parent = assembly.path().parent_path();
  folders.push_back(is_plain_file(parent) ? parent.parent_path() : parent);
  if (const std::optional<fs::path> folder = folder_behind_link(assembly.path())) {
    folders.push_back(*folder);
  }
  std::vector<fs::path> names{assembly.path().filename().replace_extension(".pdb")};
  if (directory.portable_pdb && Document::last_path_part(directory.portable_pdb->path) != names.front()) {
    names.emplace_back(Document::last_path_part(directory.portable_pdb->path));
  }
  FoundPdb rejected;
  const auto try_pdb = [&](const fs::path& path) -> std::shared_ptr<const PortablePdb> {
    try {
      auto pdb = std::make_shared<const PortablePdb>(modules_.finder().open(path));
      require_pdb_id(*pdb, directory);
      return pdb;
    } catch (const Error& error) {
      rejected.failure = rejected.failure.value_or(unused_pdb(path, error));
      return nullptr;
    }
  };
  for (const fs::path& name : names) {
    for (const fs::path& path : modules_.finder().members(text_of(name))) {
      if (const auto pdb = try_pdb(path)) {
        return {pdb};
      }
    }
  }
  for (const fs::path& folder : folders) {
    for (const fs::path& name : names) {
      const std::optional<fs::path> path = file_named(folder, name);
      if (const auto pdb = path ? try_pdb(*path) : nullptr) {
        return {pdb};
      }
    }
  }
  return rejected;
}

bool Originals::has_use_for(const PdbId& id) const {
  const auto has_id = [&](const PortablePdb* used) { return used != nullptr && used->id() == id; };
  const auto used_it = [&](const Lazy<FoundPdb>& each) {
    return each.peek() != nullptr && has_id(each.peek()->pdb.get());
  };
  const auto would_use_it = [&](ModuleIndex each) { return has_id(pdb(each)); };
  return std::ranges::any_of(pdbs_, used_it) || std::ranges::any_of(modules_.compiled(), would_use_it);
}

void Originals::report_unused(std::span<const Originals* const> images, Diagnostics& diagnostics) {
  for (const Originals* image : images) {
    for (const Lazy<FoundPdb>& each : image->pdbs_) {
      if (const FoundPdb* found = each.peek(); found != nullptr && found->failure) {
        diagnostics.add(found->failure->problem, found->failure->message);
      }
    }
  }
  const Originals* first = images.front();
  for (const std::shared_ptr<const PortablePdb>& given : first->given_) {
    if (std::ranges::any_of(images, [&](const Originals* each) { return each->has_use_for(given->id()); })) {
      continue;
    }
    try {
      if (images.size() == 1 && first->modules_.is_embedded(ModuleIndex{0})) {
        require_pdb_id(*given, DebugDirectory::read(PeFile(first->file_.bytes())));
      }
      fail(Problem::reference, "has the id ", HexBytes{given->id()}, ", which none of the input's assemblies has");
    } catch (const Error& error) {
      diagnostics.add(error.problem(), unused_pdb(given->file().path(), error).message);
    }
  }
}

} // namespace r2rscope
