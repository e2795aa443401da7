#include "base/output.h"

#include "base/error.h"

#include <algorithm>

namespace r2rscope {

void Output::write_at(uint64_t /*offset*/, std::string_view /*bytes*/) {
  fail(Problem::output, "a stream can only be written in order");
}

void StringOutput::write_at(uint64_t offset, std::string_view bytes) {
  contents_.resize(std::max(contents_.size(), offset + bytes.size()));
  contents_.replace(offset, bytes.size(), bytes);
}

} // namespace r2rscope
