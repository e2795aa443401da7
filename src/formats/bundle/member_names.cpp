#include "formats/bundle/member_names.h"

#include "base/ascii.h"

namespace r2rscope {

std::vector<const BundleMember*> members_named(const BundleManifest& manifest, std::string_view typed) {
  const std::string wanted = '/' + lower_case(typed);
  std::vector<const BundleMember*> whole;
  std::vector<const BundleMember*> in_folders;
  for (const BundleMember& member : manifest.members) {
    const std::string path = '/' + lower_case(member.name);
    for (const std::string& name : {wanted, wanted + ".dll"}) {
      if (path.ends_with(name)) {
        (path == name ? whole : in_folders).push_back(&member);
      }
    }
  }
  return whole.empty() ? in_folders : whole;
}

} // namespace r2rscope
