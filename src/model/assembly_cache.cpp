#include "model/assembly_cache.h"

#include "os/environment.h"

namespace r2rscope {

std::filesystem::path assembly_cache_folder() {
  if (const std::string_view chosen = environment("R2RSCOPE_ASSEMBLIES"); !chosen.empty()) {
    return chosen;
  }
  if (const std::filesystem::path cache = environment("XDG_CACHE_HOME"); cache.is_absolute()) {
    return cache / "r2rscope/assemblies";
  }
  const std::filesystem::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache/r2rscope/assemblies" : std::filesystem::path();
}

std::filesystem::path cached_build_folder(const Guid& mvid) {
  const std::filesystem::path cache = assembly_cache_folder();
  return cache.empty() ? cache : cache / concat(mvid);
}

} // namespace r2rscope
