#pragma once

#include "linux/profile/kernel_symbols.h"
#include "linux/profile/sampled_code.h"
#include "linux/profile/sampler.h"
#include "linux/profile/take_profile.h"

#include <exception>
#include <mutex>
#include <thread>

namespace r2rscope {

/// Samples one process from now on, on a thread of its own, which takes no signals only if the caller has blocked them.
class Profiler final : SampleVisitor {
public:
  /// Throws, and says what to change, if that is not allowed.
  Profiler(int process, uint32_t frequency);

  /// Throws unless the process runs a .NET whose code can be read.
  void require_runtime();
  /// Call it once, and if possible while the process still exists. Throws as `require_runtime` does.
  TakenProfile finish();

private:
  void run(const std::stop_token& stop);

  void on_sample(const RawSample& sample) override;
  void on_mapping(const perf::Mapping& mapping) override;
  void on_thread_named(uint32_t thread, std::string_view name) override { counts_.name_thread(thread, name); }
  void on_thread_started(uint32_t thread, uint32_t parent) override { counts_.start_thread(thread, parent); }
  void on_thread_ended(uint32_t thread) override { counts_.end_thread(thread); }
  void on_loss() override;

  void read_thread_names();
  uint32_t kernel_place(uint64_t address);

  int process_;
  uint32_t frequency_;
  /// It comes first, so that no mapping is made unseen after the others have read those that there are.
  Sampler sampler_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  StackCounts counts_;
  SampledCode code_;
  uint32_t unknown_place_;
  uint32_t cut_place_;
  std::optional<KernelSymbols> kernel_symbols_;
  std::unordered_map<uint64_t, uint32_t> kernel_places_;
  std::vector<uint32_t> places_;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::jthread thread_;
};

} // namespace r2rscope
