#include "metadata/source_link.h"

#include "base/ascii.h"
#include "base/text_input.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>

namespace r2rscope {
namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's concept.
struct SourceLinkHandler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, SourceLinkHandler> {
  bool StartObject() { return ++depth > 0; }
  bool EndObject(rapidjson::SizeType /*members*/) { return depth-- > 0; }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    (depth == 1 ? section : key).assign(text, size);
    return true;
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth == 2 && section == "documents") {
      urls.emplace(lower_case(key), std::string(text, size));
    }
    return true;
  }

  unsigned depth = 0;
  std::string section;
  std::string key;
  std::map<std::string, std::string> urls;
};
// NOLINTEND(readability-identifier-naming)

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
  constexpr unsigned flags =
      rapidjson::kParseIterativeFlag | rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
  const std::string text = decode_text(json);
  rapidjson::StringStream stream(text.c_str());
  SourceLinkHandler handler;
  if (const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, handler); result.IsError()) {
    damage_ = json.error(Problem::damaged, result.Offset(),
                         concat("is not JSON: ", rapidjson::GetParseError_En(result.Code())))
                  .what();
  }
  urls_ = std::move(handler.urls);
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
