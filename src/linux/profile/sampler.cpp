#include "linux/profile/sampler.h"

#include "base/readers.h"
#include "linux/profile/refusals.h"
#include "os/files.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <atomic>
#include <numeric>
#include <set>

namespace r2rscope {
namespace {

/// Most stacks fit whole. The rest of a deeper one is known by its frame pointers.
constexpr uint32_t copied_stack_size = 16384;
/// The default of kernel.perf_event_max_stack, which counts the kernel's frames and the user's together.
constexpr size_t longest_chain = 127;
constexpr size_t largest_sample = copied_stack_size + (sizeof(uint64_t) * (longest_chain + 16));
/// rbp, rsp and rip, in the order that a sample has them (asm/perf_regs.h).
constexpr uint64_t sampled_registers = (1U << 6) | (1U << 7) | (1U << 8);
/// PERF_FORMAT_LOST, of Linux 6.0. Without it, a loss is told only by the next record that fits.
constexpr uint64_t counts_lost = 1U << 4;

int open_event(const perf_event_attr& settings, int thread, int processor) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  return static_cast<int>(::syscall(SYS_perf_event_open, &settings, thread, processor, -1, PERF_FLAG_FD_CLOEXEC));
}

perf_event_attr common_settings(uint32_t frequency) {
  perf_event_attr settings{};
  settings.size = sizeof settings;
  settings.freq = 1;
  settings.sample_freq = frequency; // NOLINT(cppcoreguidelines-pro-type-union-access)
  settings.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                         PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  settings.sample_regs_user = sampled_registers;
  settings.sample_stack_user = copied_stack_size;
  settings.inherit = 1;
  settings.exclude_hv = 1;
  settings.mmap = 1;
  settings.mmap2 = 1;
  settings.comm = 1;
  settings.task = 1;
  settings.sample_id_all = 1;
  return settings;
}

/// There is a descriptor for each thread on each processor.
void allow_more_descriptors() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

/// A sample has it after the thread, and any other record before the id that ends it.
uint64_t time_of_record(Bytes record) {
  const bool is_sample = record.read<perf_event_header>(0).type == PERF_RECORD_SAMPLE;
  return record.read<uint64_t>(is_sample ? 16 : record.size() - 16);
}

/// The part of a call chain that follows a marker such as PERF_CONTEXT_USER.
Bytes chain_in_context(Bytes chain, uint64_t context) {
  const size_t count = chain.count<uint64_t>();
  size_t start = 0;
  while (start < count && chain.element<uint64_t>(start) != context) {
    ++start;
  }
  start = std::min(start + 1, count);
  size_t end = start;
  while (end < count && chain.element<uint64_t>(end) < PERF_CONTEXT_MAX) {
    ++end;
  }
  return chain.slice(start * sizeof(uint64_t), (end - start) * sizeof(uint64_t));
}

size_t page_size() { return static_cast<size_t>(::sysconf(_SC_PAGESIZE)); }

} // namespace

std::vector<int> threads_of(int process) {
  std::vector<int> threads;
  for (const std::filesystem::path& entry : entries_of(concat("/proc/", process, "/task"))) {
    threads.push_back(std::stoi(entry.filename()));
  }
  return threads;
}

Sampler::Ring::Ring(const Descriptor& event, size_t size) : size_(size) {
  void* mapped = ::mmap(nullptr, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, event.number(), 0);
  control_ = mapped != MAP_FAILED ? static_cast<perf_event_mmap_page*>(mapped) : nullptr;
}

Sampler::Ring::~Ring() {
  if (is_mapped()) {
    ::munmap(control_, page_size() + size_);
  }
}

void Sampler::Ring::mark_end() { end_ = std::atomic_ref(control_->data_head).load(std::memory_order_acquire); }

Bytes Sampler::Ring::front() {
  if (control_->data_tail >= end_) {
    return {};
  }
  const Bytes data({reinterpret_cast<const uint8_t*>(control_) + control_->data_offset, size_}, "perf record");
  const size_t start = control_->data_tail % size_;
  const size_t size = data.read<perf_event_header>(start).size;
  if (data.contains(start, size)) {
    return data.slice(start, size);
  }
  joined_.assign(data.from(start).span().begin(), data.span().end());
  joined_.insert(joined_.end(), data.data(), data.data() + (size - joined_.size()));
  return Bytes(joined_, "perf record");
}

void Sampler::Ring::pop(size_t size) {
  std::atomic_ref(control_->data_tail).store(control_->data_tail + size, std::memory_order_release);
}

/// The best that the kernel accepts for our own process.
perf_event_attr Sampler::choose_settings(uint32_t frequency) {
  require_sampled_processor();
  perf_event_attr settings = common_settings(frequency);
  for (const bool has_counters : {true, false}) {
    settings.type = has_counters ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
    settings.config = has_counters ? uint64_t{PERF_COUNT_HW_CPU_CYCLES} : uint64_t{PERF_COUNT_SW_CPU_CLOCK};
    for (const bool excludes_kernel : {false, true}) {
      settings.exclude_kernel = excludes_kernel;
      for (const uint64_t format : {counts_lost, uint64_t{0}}) {
        settings.read_format = format;
        if (const int event = open_event(settings, 0, -1); event >= 0) {
          ::close(event);
          return settings;
        }
      }
    }
  }
  explain_refusal(errno, frequency);
}

void Sampler::require_permission(uint32_t frequency) { choose_settings(frequency); }

Sampler::Sampler(int process, uint32_t frequency) : process_(process), settings_(choose_settings(frequency)) {
  allow_more_descriptors();
  // A new thread inherits its parent's events, if the parent had them by then.
  constexpr int rounds = 3;
  std::set<int> attached;
  for (int round = 0; round < rounds; ++round) {
    for (const int thread : threads_of(process)) {
      if (attached.insert(thread).second) {
        attach(thread);
      }
    }
  }
  if (rings_.empty()) {
    fail(Problem::input, "there is no process ", process);
  }
}

void Sampler::attach(int thread) {
  if (rings_.empty()) {
    events_.clear();
    processors_.resize(static_cast<size_t>(::sysconf(_SC_NPROCESSORS_CONF)));
    std::iota(processors_.begin(), processors_.end(), 0);
  }
  for (size_t ring = 0; ring < processors_.size();) {
    const int event = open_event(settings_, thread, processors_[ring]);
    if (event < 0 && errno == ESRCH) {
      return;
    }
    if (event < 0 && errno == ENODEV && rings_.empty()) { // That processor is offline.
      processors_.erase(processors_.begin() + static_cast<ptrdiff_t>(ring));
      continue;
    }
    if (event < 0) {
      explain_refusal_of(process_, errno);
    }
    events_.emplace_back(event, Problem::input, "cannot sample");
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
    if (!rings_.empty() && ::ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, events_[ring].number()) != 0) {
      fail_system_call(Problem::input, "cannot collect a thread's samples");
    }
    ++ring;
  }
  if (rings_.empty()) {
    map_rings();
  }
}

/// They count as locked memory, of which a user may have little.
void Sampler::map_rings() {
  constexpr size_t largest = size_t{1} << 22;
  constexpr size_t smallest = size_t{1} << 16;
  constexpr size_t largest_sum = size_t{1} << 27;
  for (ring_size_ = largest; ring_size_ >= smallest; ring_size_ /= 2) {
    if (ring_size_ * events_.size() <= largest_sum && std::ranges::all_of(events_, [&](const Descriptor& event) {
          return rings_.emplace_back(event, ring_size_).is_mapped();
        })) {
      return;
    }
    rings_.clear();
  }
  fail(Problem::unsupported, "the kernel has no locked memory left for samples; end other profilers, or raise "
                             "`ulimit -l` or the sysctl kernel.perf_event_mlock_kb");
}

std::chrono::milliseconds Sampler::capacity() const {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access)
  return std::chrono::milliseconds(ring_size_ / largest_sample * std::milli::den / settings_.sample_freq);
}

uint64_t Sampler::lost() const {
  uint64_t sum = 0;
  for (const Descriptor& event : events_) {
    std::array<uint64_t, 2> count_and_lost{};
    sum += ::read(event.number(), count_and_lost.data(), sizeof count_and_lost) > 0 ? count_and_lost[1] : 0;
  }
  return std::max(sum, reported_lost_);
}

void Sampler::stop() {
  for (const Descriptor& event : events_) {
    ::ioctl(event.number(), PERF_EVENT_IOC_DISABLE, 0); // NOLINT(cppcoreguidelines-pro-type-vararg)
  }
}

/// What is written from now on waits for the next call, since a ring that was read already may get something earlier.
void Sampler::drain(SampleVisitor& visitor) {
  std::ranges::for_each(rings_, &Ring::mark_end);
  std::set<std::pair<uint64_t, size_t>> fronts;
  const auto look_at = [&](size_t ring) {
    if (const Bytes record = rings_[ring].front(); !record.empty()) {
      fronts.emplace(time_of_record(record), ring);
    }
  };
  for (size_t ring = 0; ring < rings_.size(); ++ring) {
    look_at(ring);
  }
  while (!fronts.empty()) {
    const size_t ring = fronts.extract(fronts.begin()).value().second;
    const Bytes record = rings_[ring].front();
    visit(record, ring, visitor);
    rings_[ring].pop(record.size());
    look_at(ring);
  }
}

void Sampler::visit(Bytes record, size_t ring, SampleVisitor& visitor) {
  const uint32_t type = record.read<perf_event_header>(0).type;
  const Bytes fields = record.from(sizeof(perf_event_header));
  if (type == PERF_RECORD_LOST) {
    reported_lost_ += fields.element<uint64_t>(1);
    visitor.on_loss();
    return;
  }
  // Its children inherit the events too.
  if (fields.read<int32_t>(0) != process_) {
    return;
  }
  switch (type) {
  case PERF_RECORD_SAMPLE: visit_sample(fields, ring, visitor); break;
  case PERF_RECORD_MMAP2: visitor.on_mapping(perf::Mapping::read(record)); break;
  case PERF_RECORD_COMM: visitor.on_thread_named(fields.element<uint32_t>(1), fields.c_string(8)); break;
  case PERF_RECORD_FORK: visitor.on_thread_started(fields.element<uint32_t>(2), fields.element<uint32_t>(3)); break;
  case PERF_RECORD_EXIT: {
    const auto thread = fields.element<uint32_t>(2);
    counted_events_.erase(counted_events_.lower_bound({thread, 0}), counted_events_.lower_bound({thread + 1, 0}));
    visitor.on_thread_ended(thread);
    break;
  }
  default: break;
  }
}

void Sampler::visit_sample(Bytes fields, size_t ring, SampleVisitor& visitor) {
  ByteReader reader(fields, sizeof(uint32_t));
  RawSample sample{reader.read<uint32_t>()};
  reader.read<uint64_t>(); // The time.
  if (const auto event = reader.read<uint64_t>();
      counted_events_.try_emplace({sample.thread, ring}, event).first->second != event) {
    return;
  }

  const Bytes chain = reader.take(reader.read<uint64_t>() * sizeof(uint64_t));
  sample.kernel_chain = chain_in_context(chain, PERF_CONTEXT_KERNEL);
  sample.user_chain = chain_in_context(chain, PERF_CONTEXT_USER);
  sample.is_chain_full = sample.kernel_chain.count<uint64_t>() + sample.user_chain.count<uint64_t>() == longest_chain;
  if (reader.read<uint64_t>() != PERF_SAMPLE_REGS_ABI_NONE) {
    sample.frame_pointer = reader.read<uint64_t>();
    sample.stack_pointer = reader.read<uint64_t>();
    sample.address = reader.read<uint64_t>();
  }
  if (const Bytes stack = reader.take(reader.read<uint64_t>()); !stack.empty()) {
    sample.stack = stack.clip(0, reader.read<uint64_t>());
  }
  visitor.on_sample(sample);
}

} // namespace r2rscope
