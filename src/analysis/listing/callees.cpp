#include "analysis/listing/callees.h"

#include "analysis/search/name_pattern.h"
#include "model/method_reader.h"
#include "sources/capture/captured_code.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// What `Ns.List<string>.Add(out object)` and the JIT's ``Ns.List`1[System.String]:Add(byref):this`` have in common:
/// the path, and the last part of each type's name among the generic arguments and the parameters.
std::string spelling_shared_with_jit(std::string_view name) {
  name = name.substr(0, name.rfind(')') + 1);
  std::string key = path_in(name);
  size_t depth = 0;
  bool skips_parameter = false;
  for (size_t at = 0; at < name.size();) {
    const size_t end = std::min(name.find_first_of("<>[](), ", at), name.size() - 1);
    std::string_view word = name.substr(at, end - at);
    const bool is_reference = name[end] == ' ' && (word == "ref" || word == "in" || word == "out");
    word.remove_prefix(word.find_last_of(".+") + 1);
    word = is_reference ? "byref" : word.substr(0, word.find('`'));
    if (depth > 0 && !skips_parameter && !word.empty()) {
      key += concat(' ', keyword_for(word).empty() ? word : keyword_for(word));
    }
    key += !skips_parameter && name.substr(end).starts_with("[]") ? "[]" : "";
    key += name[end] == '(' ? "(" : "";
    skips_parameter = is_reference || (skips_parameter && (depth != 1 || name[end] != ','));
    depth += std::string_view("<[(").find(name[end]) != std::string_view::npos ? 1U : 0U;
    depth -= depth > 0 && std::string_view(">])").find(name[end]) != std::string_view::npos ? 1U : 0U;
    at = end + 1;
  }
  return key;
}

std::string callee_key(const Image& image, std::string_view name) {
  return image.capture() != nullptr ? spelling_shared_with_jit(name) : std::string(name);
}

} // namespace

void Callees::add(const Image& image, std::span<const Method> methods) {
  MethodReader reader(image);
  Text name;
  for (const Method& method : methods) {
    name.clear();
    if (succeeds([&] { reader.print_name(name, method, MethodStyle::reference); })) {
      std::vector<Candidate>& namesakes = by_name_[callee_key(image, name.view())];
      const CapturedCode* capture = image.capture();
      const bool is_another_body = capture != nullptr && !namesakes.empty() &&
                                   &capture->method(method) == &capture->method(*namesakes.back().method);
      if (!is_another_body) {
        // Two of one image are enough to tell that the name is ambiguous.
        if (namesakes.size() < 2 || namesakes[namesakes.size() - 2].image != &image) {
          namesakes.push_back({&image, &method, count_});
        }
      } else if (&capture->body(method) > &capture->body(*namesakes.back().method)) {
        namesakes.back() = {&image, &method, count_};
      }
    }
    ++count_;
  }
}

std::optional<uint32_t> Callees::find(const Image& caller, std::string_view name) const {
  for (const std::string_view way : {"thunk to ", "virtual ", "[unbox] ", "[inst] "}) {
    name.remove_prefix(name.starts_with(way) ? way.size() : 0);
  }
  const auto found =
      name.find('(') != std::string_view::npos ? by_name_.find(callee_key(caller, name)) : by_name_.end();
  if (found == by_name_.end()) {
    return std::nullopt;
  }
  const std::vector<Candidate>& namesakes = found->second;
  if (std::ranges::count(namesakes, &caller, &Candidate::image) == 1) {
    return std::ranges::find(namesakes, &caller, &Candidate::image)->number;
  }
  return namesakes.size() == 1 ? std::optional(namesakes.front().number) : std::nullopt;
}

} // namespace r2rscope
