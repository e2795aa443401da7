#include "analysis/diff/image_conditions.h"

#include <map>
#include <set>

namespace r2rscope {
namespace {

/// The base's images for each of the new side's.
std::map<uint32_t, std::set<uint32_t>> earlier_images(std::span<const MethodPair> pairs,
                                                      std::span<const ComparedImage> images) {
  std::map<uint32_t, std::set<uint32_t>> earlier;
  const auto is_precompiled = [&](const MethodDigest* method) {
    return method != nullptr && method->has_code && !images[method->image].image->traits().is_of_process;
  };
  for (const MethodPair& pair : pairs) {
    if (is_precompiled(pair.before) && is_precompiled(pair.after) && pair.is_selected() &&
        (pair.before->assembly == pair.after->assembly || images.size() == 2)) {
      earlier[pair.after->image].insert(pair.before->image);
    }
  }
  return earlier;
}

} // namespace

std::vector<ConditionDifference> compare_image_conditions(std::span<const MethodPair> pairs,
                                                          std::span<const ComparedImage> images,
                                                          Diagnostics& diagnostics) {
  std::set<std::string_view> assemblies;
  for (const ComparedImage& each : images) {
    for (const ModuleIndex module : each.image->modules().compiled()) {
      assemblies.insert(each.image->modules().name(module));
    }
  }
  std::map<uint32_t, Premises> known;
  const auto conditions_of = [&](uint32_t index) -> const Premises& {
    const auto [entry, is_first] = known.try_emplace(index);
    if (is_first) {
      Diagnostics of_image;
      entry->second = PremiseReader(*images[index].image).of_image(assemblies, of_image);
      diagnostics.absorb(of_image, images[index].path);
    }
    return entry->second;
  };
  std::vector<ConditionDifference> differences;
  for (const auto& [image, bases] : earlier_images(pairs, images)) {
    Premises removed;
    Premises added;
    for (const uint32_t base : bases) {
      removed.merge(premises_not_in(conditions_of(base), conditions_of(image)));
      added.merge(premises_not_in(conditions_of(image), conditions_of(base)));
    }
    if (!removed.empty() || !added.empty()) {
      differences.push_back({image, std::move(removed), std::move(added)});
    }
  }
  return differences;
}

} // namespace r2rscope
