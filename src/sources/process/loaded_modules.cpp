#include "sources/process/loaded_modules.h"

#include "base/diagnostics.h"
#include "base/limits.h"
#include "os/path.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// Up to the first section. Among these bytes are the sections' sizes and a time stamp that is a hash of the IL.
constexpr size_t image_header_size = 0x200;

void check_count(size_t count, size_t limit, std::string_view items) {
  if (count > limit) {
    fail(Problem::limit, "the runtime lists more than the limit of ", limit, ' ', items);
  }
}

/// The header that the process has may be missing from a dump, but the sizes of its tables are not.
bool is_loaded_build(const Contract& runtime, uint64_t module, const ModuleFile& candidate) {
  const auto has_rows = [&](std::string_view map, Table table) {
    return runtime.read<uint32_t>(module + runtime.offset(map), "ModuleLookupMap.Count") ==
           candidate.assembly->metadata().rows(table) + 1;
  };
  const std::vector<uint8_t> header =
      runtime.memory().read_some(runtime.pointer(module, "Module.Base"), image_header_size);
  return candidate.file.bytes().starts_with(Bytes(header).chars()) &&
         has_rows("Module.TypeDefToMethodTableMap", Table::type_def) &&
         has_rows("Module.MethodDefToDescMap", Table::method_def);
}

/// The runtime keeps a view of the whole file, apart from the one that it runs.
InputFile copy_flat_image(const Contract& runtime, uint64_t module, const std::filesystem::path& path) {
  const uint64_t image = runtime.pointer(runtime.pointer(module, "Module.PEAssembly"), "PEAssembly.PEImage");
  const uint64_t layout = runtime.pointer(image, runtime.has("PEImage.FlatImageLayout") ? "PEImage.FlatImageLayout"
                                                                                        : "PEImage.LoadedImageLayout");
  const auto size = runtime.read<uint32_t>(layout, "PEImageLayout.Size");
  require_sound(size <= limits::inflated_size, "an assembly is too large");
  return {path, runtime.memory().read(runtime.pointer(layout, "PEImageLayout.Base"), size)};
}

void add_defined_types(const Contract& runtime, uint64_t map, std::vector<uint64_t>& types) {
  const uint64_t flags = runtime.pointer(map, "ModuleLookupMap.SupportedFlagsMask");
  for (size_t rows = 0; map != 0; map = runtime.pointer(map, "ModuleLookupMap.Next")) {
    const auto count = runtime.read<uint32_t>(map, "ModuleLookupMap.Count");
    check_count(rows += size_t{count} + 1, limits::loaded_types, "types");
    for (const uint64_t entry :
         runtime.memory().read_pointers(runtime.pointer(map, "ModuleLookupMap.TableData"), count)) {
      types.push_back(entry & ~flags);
    }
  }
}

/// A DacEnumerableHashTable: its array starts with its length and two more words, and each chain ends in an odd link.
void add_generic_instances(const Contract& runtime, uint64_t table, std::vector<uint64_t>& types) {
  constexpr uint64_t leading_words = 3;
  const uint64_t buckets = runtime.pointer(table, "EETypeHashTable.Buckets");
  const uint64_t count = runtime.memory().pointer(buckets);
  check_count(count, limits::loaded_types, "types");
  for (uint64_t index = 0; index < count; ++index) {
    for (uint64_t entry = runtime.memory().pointer(buckets + ((leading_words + index) * sizeof entry));
         entry != 0 && entry % 2 == 0; entry = runtime.pointer(entry, "EETypeHashTable.VolatileEntryNextEntry")) {
      types.push_back(runtime.pointer(entry, "EETypeHashTable.VolatileEntryValue") & ~uint64_t{1});
      check_count(types.size(), limits::loaded_types, "types");
    }
  }
}

} // namespace

std::vector<uint64_t> loaded_modules(const Contract& runtime) {
  // Before .NET 11 the list is of DomainAssembly objects, each of which starts with its assembly.
  const bool is_direct = runtime.has("AppDomain.AssemblyList");
  const uint64_t list = runtime.variable("AppDomain") +
                        runtime.offset(is_direct ? "AppDomain.AssemblyList" : "AppDomain.DomainAssemblyList");
  auto left = runtime.read<uint32_t>(list, "ArrayListBase.Count");
  check_count(left, limits::loaded_modules, "assemblies");
  std::vector<uint64_t> modules;
  for (uint64_t block = list + runtime.offset("ArrayListBase.FirstBlock"); left > 0 && block != 0;
       block = runtime.pointer(block, "ArrayListBlock.Next")) {
    const uint32_t count = std::min(left, runtime.read<uint32_t>(block, "ArrayListBlock.Size"));
    require_sound(count > 0, "the list of assemblies has an empty block");
    left -= count;
    for (uint32_t index = 0; index < count; ++index) {
      // One that was unloaded leaves a null, and one that is being loaded has no module yet.
      succeeds([&] {
        const uint64_t entry = runtime.pointer(block + (index * sizeof entry), "ArrayListBlock.ArrayStart");
        modules.push_back(runtime.pointer(is_direct ? entry : runtime.memory().pointer(entry), "Assembly.Module"));
      });
    }
  }
  return modules;
}

ModuleFile read_loaded_module(const Contract& runtime, uint64_t module, const ModuleFiles& files) {
  const AddressSpace& memory = runtime.memory();
  require_sound(runtime.pointer(runtime.pointer(module, "Module.Assembly"), "Assembly.Module") == module,
                "a module is not its assembly's");
  std::string path = memory.read_utf16(runtime.pointer(module, "Module.Path"));
  if (path.empty()) {
    path = runtime.has("Module.SimpleName") ? memory.read_utf8(runtime.pointer(module, "Module.SimpleName")) + ".dll"
                                            : memory.read_utf16(runtime.pointer(module, "Module.FileName"));
  }
  ModuleFile found;
  const auto take = [&](ModuleFile candidate) {
    require_sound(is_loaded_build(runtime, module, candidate), "is another build");
    found = std::move(candidate);
  };
  if (!succeeds([&] { take(files.open(path)); }) && !succeeds([&] {
        take(ModuleFile::of(copy_flat_image(runtime, module, std::filesystem::path(path).filename())));
      })) {
    found.name = text_of(std::filesystem::path(path).stem());
  }
  return found;
}

std::vector<uint64_t> loaded_types_of(const Contract& runtime, uint64_t module) {
  std::vector<uint64_t> types;
  add_defined_types(runtime, module + runtime.offset("Module.TypeDefToMethodTableMap"), types);
  if (const uint64_t instances = runtime.pointer(module, "Module.AvailableTypeParams"); instances != 0) {
    add_generic_instances(runtime, instances, types);
  }
  std::erase(types, 0);
  return types;
}

} // namespace r2rscope
