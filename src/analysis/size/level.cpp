#include "analysis/size/level.h"

#include "base/ascii.h"
#include "base/error.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

struct LevelWords {
  std::string_view singular;
  std::string_view plural;
};

constexpr auto level_words = std::to_array<LevelWords>({
    {"part", "parts"},
    {"file", "files"},
    {"assembly", "assemblies"},
    {"namespace", "namespaces"},
    {"type", "types"},
    {"method", "methods"},
    {"generic", "generics"},
    {"instance", "instances"},
    {"definition", "definitions"},
});

[[noreturn]] void fail_level(std::string_view typed) {
  fail(Problem::usage,
       "--by takes a list of file, assembly, namespace, type, definition, method, generic and part, not '", typed,
       '\'');
}

Level level_of_word(std::string_view typed) {
  const std::string word = lower_case(typed);
  const auto* found = std::ranges::find_if(
      level_words, [&](const LevelWords& words) { return word == words.singular || word == words.plural; });
  if (found == level_words.end()) {
    fail_level(typed);
  }
  return static_cast<Level>(found - level_words.begin());
}

/// Anything else parts words, so that any separator, space or quotation mark will do.
bool is_in_word(char character) { return is_upper(to_upper(character)) || (character >= '0' && character <= '9'); }

void add_level(Level level, std::vector<Level>& levels) {
  if (level == Level::instance) {
    // Output names this level, so people may type it where it is implied.
    if (levels.empty() || levels.back() != Level::instance) {
      fail(Problem::usage, "--by instance can only follow generic, which implies it");
    }
    return;
  }
  if (std::ranges::count(levels, level) > 0) {
    fail(Problem::usage, "--by has ", level_name(level), " twice");
  }
  levels.push_back(level);
  if (level == Level::generic) {
    levels.push_back(Level::instance);
  }
}

} // namespace

std::string_view level_name(Level level) { return level_words.at(static_cast<size_t>(level)).singular; }

std::vector<Level> parse_levels(std::span<const std::string> lists) {
  std::vector<Level> levels;
  for (const std::string& list : lists) {
    auto start = std::ranges::find_if(list, is_in_word);
    if (start == list.end()) {
      fail_level(list);
    }
    while (start != list.end()) {
      const auto end = std::find_if_not(start, list.end(), is_in_word);
      add_level(level_of_word({start, end}), levels);
      start = std::find_if(end, list.end(), is_in_word);
    }
  }
  return levels;
}

} // namespace r2rscope
