#include "base/text_input.h"

#include <utf8/checked.h>

#include <algorithm>
#include <iterator>

namespace r2rscope {
namespace {

constexpr std::string_view utf16_little_mark = "\xff\xfe";
constexpr std::string_view utf16_big_mark = "\xfe\xff";

} // namespace

bool is_utf16(Bytes bytes) { return bytes.starts_with(utf16_little_mark) || bytes.starts_with(utf16_big_mark); }

std::string decode_text(Bytes bytes) {
  if (!is_utf16(bytes)) {
    return std::string(bytes.chars().substr(bytes.starts_with(utf8_mark) ? utf8_mark.size() : 0));
  }
  const int rotation = bytes.starts_with(utf16_big_mark) ? 8 : 0;
  std::u16string units;
  for (size_t index = 1; index < bytes.count<uint16_t>(); ++index) {
    units.push_back(std::rotl(bytes.element<uint16_t>(index), rotation));
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    fail(Problem::damaged, "the text starts as UTF-16 does, but has half of a surrogate pair");
  }
  return text;
}

} // namespace r2rscope
