#include "linux/jit/kept_assemblies.h"

#include "base/limits.h"
#include "model/assembly_cache.h"
#include "os/files.h"
#include "os/output_file.h"
#include "sources/capture/captured_code.h"

#include <unistd.h>

#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <set>

namespace r2rscope {

namespace {

bool is_in_shared_framework(const std::filesystem::path& file) {
  const std::filesystem::path shared = file.parent_path().parent_path().parent_path();
  return std::ranges::any_of(dotnet_roots(), [&](const auto& root) { return is_same_file(root / "shared", shared); });
}

void copy_to_cache(const InputFile& file, const std::filesystem::path& copy) {
  if (size_of_file(copy) != file.bytes().size()) {
    // One MVID stands for an assembly both as IL and precompiled, and either will do.
    OutputFile output(copy, [](const InputFile& /*earlier*/) { return std::string_view(); });
    output.keep_private();
    output.write(file.bytes().chars());
    output.commit();
  }
}

void keep_build(const CodeSource& capture, ModuleIndex module, const PortablePdb* pdb) {
  const InputFile& assembly = capture.modules().file(module);
  const std::filesystem::path folder = cached_build_folder(capture.modules().find(module)->metadata().mvid());
  make_folder(folder.parent_path().parent_path());
  ::mkdir(folder.parent_path().c_str(), S_IRWXU);
  ::mkdir(folder.c_str(), S_IRWXU);
  copy_to_cache(assembly, folder / concat(cached_file_stem, ".dll"));
  if (pdb != nullptr && pdb->file().path() != assembly.path()) {
    copy_to_cache(pdb->file(), folder / concat(cached_file_stem, ".pdb"));
  }
  std::filesystem::last_write_time(folder, std::filesystem::file_time_type::clock::now());
}

/// Removes the builds that were captured longest ago. The folder may be one that the user has other things in.
void prune_cache() {
  std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> builds;
  for (const std::filesystem::path& folder : entries_of(assembly_cache_folder())) {
    builds.emplace_back(std::filesystem::last_write_time(folder), folder);
  }
  std::ranges::sort(builds, std::greater());
  uint64_t total = 0;
  for (const auto& [time, folder] : builds) {
    const std::array files{folder / concat(cached_file_stem, ".dll"), folder / concat(cached_file_stem, ".pdb")};
    total += size_of_file(files[0]) + size_of_file(files[1]);
    if (total > limits::assembly_cache_size && ::unlink(files[0].c_str()) == 0) {
      ::unlink(files[1].c_str());
      ::rmdir(folder.c_str());
    }
  }
}

void try_cache(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): `--reference` does what the cache would.
  }
}

} // namespace

void keep_assemblies(const CodeSource& capture) {
  std::set<ModuleIndex> used;
  for (const CapturedMethod& method : as_capture(capture)->records().methods) {
    used.insert(ModuleIndex{method.module});
  }
  const bool has_cache = !assembly_cache_folder().empty();
  for (const ModuleIndex module : used) {
    const PortablePdb* pdb = capture.originals().pdb(module);
    if (has_cache && capture.modules().find(module) != nullptr &&
        !is_in_shared_framework(capture.modules().file(module).path())) {
      try_cache([&] { keep_build(capture, module, pdb); });
    }
  }
  try_cache(prune_cache);
}

} // namespace r2rscope
