#include "linux/profile/profiler.h"

#include <condition_variable>
#include <fstream>

namespace r2rscope {

Profiler::Profiler(int process, uint32_t frequency)
    : process_(process), frequency_(frequency), sampler_(process, frequency), code_(process, counts_),
      unknown_place_(counts_.place_of("[unknown]", {}, SymbolKind::unknown)),
      cut_place_(counts_.place_of("[deeper frames]", {}, SymbolKind::unknown)) {
  read_thread_names();
  if (sampler_.has_kernel()) {
    kernel_symbols_.emplace();
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      run(stop);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
  });
}

void Profiler::read_thread_names() {
  for (const int thread : threads_of(process_)) {
    if (std::string name; std::getline(std::ifstream(concat("/proc/", process_, "/task/", thread, "/comm")), name)) {
      counts_.name_thread(static_cast<uint32_t>(thread), name);
    }
  }
}

/// Batches cost the program less than waking for each sample. But code that can be unloaded must be copied before it
/// is.
void Profiler::run(const std::stop_token& stop) {
  using std::chrono::milliseconds;
  constexpr milliseconds longest{25};
  constexpr milliseconds shortest{2};
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    sampler_.drain(*this);
    const bool is_urgent = code_.end_batch();
    stopped.wait_for(lock, stop, is_urgent ? shortest : std::clamp(sampler_.capacity() / 4, shortest, longest),
                     [] { return false; });
  }
}

void Profiler::require_runtime() {
  const std::scoped_lock lock(mutex_);
  code_.require_runtime();
}

uint32_t Profiler::kernel_place(uint64_t address) {
  const auto [entry, is_new] = kernel_places_.try_emplace(address);
  if (is_new) {
    entry->second = counts_.place_of(kernel_symbols_ ? kernel_symbols_->name_at(address) : "[kernel]", "kernel",
                                     SymbolKind::kernel);
  }
  return entry->second;
}

void Profiler::on_sample(const RawSample& sample) {
  places_.clear();
  for (size_t index = 0; index < sample.kernel_chain.count<uint64_t>(); ++index) {
    // A call can be the last instruction of its function.
    places_.push_back(kernel_place(sample.kernel_chain.element<uint64_t>(index) - (index > 0 ? 1 : 0)));
  }
  if (!walk_user_stack(sample, code_, unknown_place_, places_) || places_.size() >= limits::stack_depth) {
    places_.resize(std::min(places_.size(), limits::stack_depth - 1));
    places_.push_back(cut_place_);
  }
  if (places_.empty()) {
    places_.push_back(unknown_place_);
  }
  counts_.add(sample.thread, places_);
}

void Profiler::on_mapping(const perf::Mapping& mapping) {
  code_.add_mapping({mapping.start, mapping.pages, std::string(mapping.path)});
}

void Profiler::on_loss() {
  code_.read_mappings();
  read_thread_names();
}

TakenProfile Profiler::finish() {
  sampler_.stop();
  const auto duration = std::chrono::round<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start_);
  thread_.request_stop();
  thread_.join();
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  sampler_.drain(*this);

  CaptureWriter writer;
  const std::vector<uint32_t> bodies = code_.write(writer);
  counts_.write({frequency_, static_cast<uint64_t>(duration.count()), sampler_.lost(), writer.text(sampler_.event()),
                 sampler_.has_kernel()},
                bodies, writer);
  return {writer.finish(), {code_.folders().begin(), code_.folders().end()}};
}

} // namespace r2rscope
