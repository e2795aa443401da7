#include "formats/pdb/source_link.h"

#include "base/ascii.h"
#include "base/json.h"
#include "base/text_input.h"

#include <algorithm>

namespace r2rscope {
namespace {

void append_url_path(Text& out, std::string_view path) {
  constexpr std::string_view unreserved = "abcdefghijklmnopqrstuvwxyz0123456789-._~/";
  for (const char character : path) {
    if (character == '\\') {
      out << '/';
    } else if (unreserved.find(to_lower(character)) != std::string_view::npos) {
      out << character;
    } else {
      out << '%' << HexDigits{static_cast<uint8_t>(character), 2, true};
    }
  }
}

} // namespace

SourceLink::SourceLink(Bytes json) {
  if (json.empty()) {
    return;
  }
  const JsonStrings documents = read_json_strings(decode_text(json), "documents");
  if (!documents.error.empty()) {
    damage_ = json.error(Problem::damaged, documents.error_offset, concat("is not JSON: ", documents.error)).what();
  }
  for (const auto& [path, url] : documents.members) {
    urls_.emplace(lower_case(path), url);
  }
}

std::string SourceLink::url_of(std::string_view path) const {
  if (!damage_.empty()) {
    fail(Problem::damaged, damage_);
  }
  std::string key = lower_case(path);
  if (const auto exact = urls_.find(key); exact != urls_.end()) {
    return exact->second;
  }
  for (size_t prefix = path.size() + 1; prefix-- > 0;) {
    key.resize(prefix);
    key += '*';
    if (const auto found = urls_.find(key); found != urls_.end()) {
      const std::string_view url = found->second;
      const size_t star = url.find('*');
      if (star == std::string_view::npos) {
        return found->second;
      }
      Text out;
      append_url_path(out << url.substr(0, star), path.substr(prefix));
      return (out << url.substr(star + 1)).str();
    }
  }
  return {};
}

} // namespace r2rscope
