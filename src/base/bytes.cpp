#include "base/bytes.h"

namespace r2rscope {

std::string_view Bytes::chars() const { return {reinterpret_cast<const char*>(data_), size_}; }

std::string_view Bytes::c_string(uint64_t offset) const {
  const std::string_view rest = from(offset).chars();
  return rest.substr(0, rest.find('\0'));
}

Error Bytes::error(Problem problem, uint64_t offset, std::string_view what) const {
  return {problem, concat(structure_, " at offset ", Hex{file_offset_ + offset}, ": ", what)};
}

void Bytes::fail_short(uint64_t offset, uint64_t count) const {
  if (offset > size_) {
    fail(offset, "lies past the end, which is at ", Hex{file_offset_ + size_});
  }
  fail(offset, "needs ", count, count == 1 ? " byte" : " bytes", ", but has ", size_ - offset);
}

} // namespace r2rscope
