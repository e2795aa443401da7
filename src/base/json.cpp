#include "base/json.h"

#include <boost/json/src.hpp>

#include <array>

namespace r2rscope {

void append_json_string(Text& out, std::string_view text) {
  boost::json::serializer serializer;
  serializer.reset(boost::json::string_view(text));
  std::array<char, 256> buffer{};
  while (!serializer.done()) {
    out << std::string_view(serializer.read(buffer.data(), buffer.size()));
  }
}

JsonStrings read_json_strings(std::string_view text, std::string_view name) {
  boost::json::parse_options options;
  options.allow_comments = options.allow_trailing_commas = options.allow_invalid_utf8 = true;
  boost::json::parser parser({}, options);
  boost::system::error_code error;
  const size_t parsed = parser.write(text, error);
  if (error) {
    return {.error = error.message(), .error_offset = parsed};
  }
  const boost::json::value document = parser.release();
  const boost::json::value* object = document.is_object() ? document.get_object().if_contains(name) : nullptr;
  JsonStrings strings;
  if (object != nullptr && object->is_object()) {
    for (const boost::json::key_value_pair& member : object->get_object()) {
      if (const boost::json::string* value = member.value().if_string()) {
        strings.members.emplace_back(member.key(), value->subview());
      }
    }
  }
  return strings;
}

std::map<std::string, std::string> read_json_leaves(std::string_view text) {
  constexpr size_t longest_path = 256;
  boost::system::error_code gives_null;
  const boost::json::value document = boost::json::parse(text, gives_null);
  std::map<std::string, std::string> leaves;
  for (std::vector pending{std::pair(std::string(), &document)}; !pending.empty();) {
    const auto [path, value] = pending.back();
    pending.pop_back();
    if (path.size() > longest_path) {
      continue;
    }
    if (value->is_int64()) {
      leaves.emplace(path, concat(value->get_int64()));
    } else if (value->is_string()) {
      leaves.emplace(path, value->get_string().subview());
    } else if (value->is_array()) {
      for (size_t index = 0; index < value->get_array().size(); ++index) {
        pending.emplace_back(concat(path, '[', index, ']'), &value->get_array()[index]);
      }
    } else if (value->is_object()) {
      for (const boost::json::key_value_pair& member : value->get_object()) {
        pending.emplace_back(concat(path, path.empty() ? "" : ".", std::string_view(member.key())), &member.value());
      }
    }
  }
  return leaves;
}

} // namespace r2rscope
