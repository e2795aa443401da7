#include "analysis/diff/other_files.h"

#include "analysis/diff/hash.h"

#include <map>
#include <utility>

namespace r2rscope {

OtherFile OtherFile::of(std::string name, FileKind kind, bool is_new, Bytes contents) {
  return {std::move(name), kind, is_new, static_cast<int64_t>(contents.size()), hash_text(contents.chars())};
}

OtherFiles OtherFiles::compare(std::span<const OtherFile> files) {
  std::map<std::string_view, std::pair<const OtherFile*, const OtherFile*>> by_name;
  for (const OtherFile& file : files) {
    (file.is_new ? by_name[file.name].second : by_name[file.name].first) = &file;
  }
  OtherFiles result;
  for (const auto& [name, sides] : by_name) {
    const auto [before, after] = sides;
    const OtherFile& latest = after != nullptr ? *after : *before;
    const OtherFile& earliest = before != nullptr ? *before : *after;
    const bool is_il_only = earliest.kind == FileKind::il_only || latest.kind == FileKind::il_only;
    if (before == nullptr) {
      result.differences.push_back({latest.name, latest.kind, Fate::added, {0, latest.size}, is_il_only});
    } else if (after == nullptr) {
      result.differences.push_back({latest.name, latest.kind, Fate::removed, {latest.size, 0}, is_il_only});
    } else if (before->hash != after->hash) {
      result.differences.push_back({latest.name, latest.kind, Fate::changed, {before->size, after->size}, is_il_only});
    } else {
      ++(is_il_only ? result.unchanged_il_only : result.unchanged);
    }
  }
  return result;
}

} // namespace r2rscope
