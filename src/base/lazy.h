#pragma once

#include <atomic>
#include <memory>

namespace r2rscope {

/// A value that is made on first use, from any thread. Threads that race each make it and one copy is kept, so
/// making it must have no side effect. If making it throws, the next use tries again.
template <class Value> class Lazy {
public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy(Lazy&&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  Lazy& operator=(Lazy&&) = delete;
  ~Lazy() { const std::unique_ptr<const Value> owned(value_.load(std::memory_order_relaxed)); }

  template <class Make> const Value& get(const Make& make) const {
    const Value* current = value_.load(std::memory_order_acquire);
    if (current == nullptr) [[unlikely]] {
      auto made = std::make_unique<const Value>(make());
      if (value_.compare_exchange_strong(current, made.get(), std::memory_order_acq_rel)) {
        current = made.release();
      }
    }
    return *current;
  }

  /// Null until the first use.
  const Value* peek() const { return value_.load(std::memory_order_acquire); }

private:
  mutable std::atomic<const Value*> value_ = nullptr;
};

} // namespace r2rscope
