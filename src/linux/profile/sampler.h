#pragma once

// The kernel's perf events, on every thread of one process (perf_event_open(2)). It interrupts a thread wherever it
// is, so nothing waits for a safepoint.

#include "base/bytes.h"
#include "base/interface.h"
#include "linux/perf/records.h"
#include "os/posix/descriptor.h"

#include <linux/perf_event.h>

#include <chrono>
#include <deque>
#include <map>
#include <vector>

namespace r2rscope {

/// Its views last for one call.
struct RawSample {
  uint32_t thread = 0;
  /// Addresses, the innermost first. The user's are those that frame pointers lead to.
  Bytes kernel_chain;
  Bytes user_chain;
  /// The kernel may have stopped following frame pointers at its limit.
  bool is_chain_full = false;
  /// Where the thread last was in user mode; all 0 if it has left that for good.
  uint64_t frame_pointer = 0;
  uint64_t stack_pointer = 0;
  uint64_t address = 0;
  /// From the stack pointer up.
  Bytes stack;
};

class SampleVisitor : public Interface {
public:
  virtual void on_sample(const RawSample& sample) = 0;
  /// Of executable memory.
  virtual void on_mapping(const perf::Mapping& mapping) = 0;
  virtual void on_thread_named(uint32_t thread, std::string_view name) = 0;
  virtual void on_thread_started(uint32_t thread, uint32_t parent) = 0;
  virtual void on_thread_ended(uint32_t thread) = 0;
  /// Any of the above may have been dropped.
  virtual void on_loss() = 0;
};

std::vector<int> threads_of(int process);

class Sampler {
public:
  /// Starts at once. If the kernel refuses, throws an Error that says what to change.
  Sampler(int process, uint32_t frequency);

  /// Whether sampling is allowed at all. Throws as the constructor does.
  static void require_permission(uint32_t frequency);

  std::string_view event() const { return settings_.type == PERF_TYPE_HARDWARE ? "cycles" : "cpu-clock"; }
  bool has_kernel() const { return settings_.exclude_kernel == 0; }
  /// How long a busy processor takes to fill its buffer.
  std::chrono::milliseconds capacity() const;
  uint64_t lost() const;

  /// Visits all that has happened since the last call, in order of time.
  void drain(SampleVisitor& visitor);
  void stop();

private:
  /// What the events of one processor write to.
  class Ring {
  public:
    Ring(const Descriptor& event, size_t size);
    Ring(const Ring&) = delete;
    Ring(Ring&&) = delete;
    Ring& operator=(const Ring&) = delete;
    Ring& operator=(Ring&&) = delete;
    ~Ring();

    bool is_mapped() const { return control_ != nullptr; }
    void mark_end();
    /// The oldest record, until `pop`; empty if there is none before the mark.
    Bytes front();
    void pop(size_t size);

  private:
    size_t size_;
    uint64_t end_ = 0;
    perf_event_mmap_page* control_ = nullptr;
    /// For a record that wraps around the end.
    std::vector<uint8_t> joined_;
  };

  static perf_event_attr choose_settings(uint32_t frequency);
  void attach(int thread);
  void map_rings();
  void visit(Bytes record, size_t ring, SampleVisitor& visitor);
  void visit_sample(Bytes fields, size_t ring, SampleVisitor& visitor);

  int process_;
  perf_event_attr settings_;
  /// The first of these have the rings.
  std::deque<Descriptor> events_;
  std::vector<int> processors_;
  std::deque<Ring> rings_;
  size_t ring_size_ = 0;
  uint64_t reported_lost_ = 0;
  /// By thread and ring. A thread that started while we were attaching can have a second event, which must not count.
  std::map<std::pair<uint32_t, size_t>, uint64_t> counted_events_;
};

} // namespace r2rscope
