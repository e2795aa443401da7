#pragma once

// Names the code at an address as samples arrive, and keeps what they hit. So code that is unloaded later, or whose
// address is used again, stays what it was.

#include "linux/process/live_process.h"
#include "linux/profile/mapped_code.h"
#include "linux/profile/stack_counts.h"
#include "linux/profile/stack_walk.h"
#include "linux/profile/unloadable_code.h"

#include <unordered_map>

namespace r2rscope {

class SampledCode final : public SiteFinder {
public:
  /// Places get their numbers from `counts`, which must outlive it.
  SampledCode(int process, StackCounts& counts);

  std::optional<Site> site_at(uint64_t address) override;
  void add_mapping(const ProcessMapping& mapping);
  void read_mappings();

  /// As `UnloadableCode::end_batch`.
  bool end_batch() { return unloadable_.end_batch(); }

  /// Throws unless the process runs a .NET whose code can be read.
  CodeCollector& require_runtime();
  /// Writes all but the profile's own record. Returns the file's number for each body that a place has.
  std::vector<uint32_t> write(CaptureWriter& writer);
  const std::set<std::filesystem::path>& folders() const { return files_.folders(); }

private:
  struct KnownSite {
    Site site;
    /// Null unless it can be unloaded.
    const CollectedBody* unloadable = nullptr;
    /// It holds only for the batch in hand.
    bool is_doubtful = false;
  };

  struct PrecompiledBody {
    PrecompiledCode code;
    uint32_t number = 0;
  };

  std::optional<KnownSite> look_up(uint64_t address);
  Site precompiled_site(const PrecompiledCode& code, std::string_view library, uint64_t address);
  std::optional<KnownSite> runtime_site(uint64_t address);
  bool is_current(const KnownSite& known, uint64_t address);
  uint32_t next_body_number() const { return static_cast<uint32_t>(jitted_.size() + precompiled_.size() + 1); }

  LiveProcess process_;
  StackCounts& counts_;
  MappedCode files_;
  std::optional<CodeCollector> collector_;
  /// While the runtime starts, it cannot be read yet.
  unsigned tries_left_ = 50;
  std::unordered_map<uint64_t, KnownSite> sites_;
  UnloadableCode unloadable_;
  std::unordered_map<const CollectedBody*, uint32_t> jitted_;
  std::map<const Method*, PrecompiledBody> precompiled_;
};

} // namespace r2rscope
