#pragma once

#include "base/interface.h"
#include <cstdint>
#include <string>
#include <string_view>

namespace r2rscope {

/// Where bytes go.
class Output : public Interface {
public:
  virtual void write(std::string_view bytes) = 0;
  /// Whether it has `write_at`, as a stream does not.
  virtual bool can_seek() const { return false; }
  /// Replaces bytes, or adds them after a gap of zeros. Nothing can be appended afterwards.
  virtual void write_at(uint64_t offset, std::string_view bytes);
  /// A hint that these bytes are about to be written.
  virtual void reserve(uint64_t /*offset*/, uint64_t /*size*/) {}
};

class StringOutput final : public Output {
public:
  void write(std::string_view bytes) override { contents_ += bytes; }
  bool can_seek() const override { return true; }
  void write_at(uint64_t offset, std::string_view bytes) override;
  const std::string& contents() const { return contents_; }

private:
  std::string contents_;
};

} // namespace r2rscope
