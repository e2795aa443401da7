#include "base/bytes.h"

#include <array>

namespace r2rscope {

std::string_view Bytes::c_string(uint64_t offset) const {
  const std::string_view rest = from(offset).chars();
  return rest.substr(0, rest.find('\0'));
}

Text& operator<<(Text& out, HexBytes hex) {
  static constexpr auto pairs = [] {
    constexpr std::string_view digits = "0123456789abcdef";
    std::array<std::array<char, 2>, 256> table{};
    for (size_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = {digits[byte / 16], digits[byte % 16]};
    }
    return table;
  }();
  char* at = out.extend(hex.bytes.size() * 2);
  for (const uint8_t byte : hex.bytes) {
    std::memcpy(at, pairs[byte].data(), 2);
    at += 2;
  }
  return out;
}

Error Bytes::error(Problem problem, uint64_t offset, std::string_view what) const {
  return {problem, concat(structure_, " at offset ", Hex{file_offset_ + offset}, ": ", what)};
}

void Bytes::fail_short(uint64_t offset, uint64_t count, size_t size, uint64_t file_offset, const char* structure) {
  const Bytes place({}, structure, file_offset);
  if (offset > size) {
    place.fail(offset, "lies past the end, which is at ", Hex{file_offset + size});
  }
  place.fail(offset, "needs ", count, count == 1 ? " byte" : " bytes", ", but has ", size - offset);
}

} // namespace r2rscope
