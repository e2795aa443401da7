#include "formats/bundle/member_names.h"

#include "base/ascii.h"
#include "base/escape.h"

#include <algorithm>

namespace r2rscope {
namespace {

bool names_member(std::string_view typed, const BundleMember& member) {
  const std::string name = lower_case(member.name);
  return name == lower_case(typed) || name == lower_case(typed) + ".dll";
}

} // namespace

std::vector<const BundleMember*> named_members(const BundleManifest& manifest, std::span<const std::string> names) {
  for (const std::string& typed : names) {
    if (std::ranges::none_of(manifest.members,
                             [&](const BundleMember& member) { return names_member(typed, member); })) {
      fail(Problem::wrong_input, "has no member ", Escaped{typed}, "; `info` lists those that it has");
    }
  }
  std::vector<const BundleMember*> named;
  for (const BundleMember& member : manifest.members) {
    if (std::ranges::any_of(names, [&](const std::string& typed) { return names_member(typed, member); })) {
      named.push_back(&member);
    }
  }
  return named;
}

} // namespace r2rscope
