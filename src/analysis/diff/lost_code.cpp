#include "analysis/diff/lost_code.h"

#include "analysis/diff/hash.h"
#include "base/escape.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace r2rscope {
namespace {

/// One side's methods that have neither native code nor a counterpart.
class SpareDefinitions {
public:
  void add(const MethodDigest& method, Definition definition, uint64_t scope) {
    for (const uint64_t clue : clues(definition, scope)) {
      by_clue_[clue].methods.push_back(&method);
    }
  }

  bool empty() const { return by_clue_.empty(); }
  bool is_taken(const MethodDigest& method) const { return taken_.contains(&method); }

  /// Null if none fits.
  const MethodDigest* take(Definition definition, uint64_t scope) {
    for (const uint64_t clue : clues(definition, scope)) {
      if (const auto found = by_clue_.find(clue); found != by_clue_.end()) {
        auto& [methods, next] = found->second;
        while (next + 1 < methods.size() && is_taken(*methods[next])) {
          ++next;
        }
        taken_.insert(methods[next]);
        return methods[next];
      }
    }
    return nullptr;
  }

private:
  struct Namesakes {
    std::vector<const MethodDigest*> methods;
    size_t next = 0;
  };

  /// The best first. An assembly that leaves a composite changes its scope.
  static std::array<uint64_t, 4> clues(Definition definition, uint64_t scope) {
    return {hash_next(definition.name, scope), hash_next(definition.key, scope), definition.name, definition.key};
  }

  std::unordered_map<uint64_t, Namesakes> by_clue_;
  std::unordered_set<const MethodDigest*> taken_;
};

/// By the new side's image and the assembly's hash, those that have methods but no native code.
std::map<std::pair<uint64_t, uint32_t>, LostAssembly> assemblies_without_code(std::span<const ComparedImage> images) {
  std::map<std::pair<uint64_t, uint32_t>, LostAssembly> found;
  for (uint32_t index = 0; index < images.size(); ++index) {
    const ComparedImage& each = images[index];
    std::set<ModuleIndex> modules;
    for (const Method& method : each.is_new ? std::span(each.without_code) : std::span<const Method>()) {
      modules.insert(method.module);
    }
    for (const Method& method : each.image->methods().all()) {
      if (modules.erase(method.module); modules.empty()) {
        break;
      }
    }
    for (const ModuleIndex module : modules) {
      const std::string_view name = each.image->modules().name(module);
      found[{hash_text(name), index}] = {concat(Escaped{name}), index, {}};
    }
  }
  return found;
}

} // namespace

void match_with_definitions(std::vector<MethodPair>& pairs, std::span<const ComparedImage> images) {
  const CodeSource* read = nullptr;
  std::optional<MethodReader> reader;
  const auto definition_of = [&](const MethodDigest& method) {
    if (const CodeSource* image = images[method.image].image; image != read) {
      read = image;
      reader.emplace(*image);
    }
    return Definition::of(*method.method, *read, *reader);
  };
  SpareDefinitions of_base;
  SpareDefinitions of_new;
  for (const MethodPair& pair : pairs) {
    if (const MethodDigest& method = pair.latest(); !pair.is_in_both() && !method.has_code) {
      (pair.after != nullptr ? of_new : of_base).add(method, definition_of(method), images[method.image].scope);
    }
  }
  for (MethodPair& pair : pairs) {
    const MethodDigest& method = pair.latest();
    SpareDefinitions& spare = pair.after != nullptr ? of_base : of_new;
    if (!pair.is_in_both() && method.has_code && !spare.empty()) {
      (pair.after != nullptr ? pair.before : pair.after) =
          spare.take(definition_of(method), images[method.image].scope);
    }
  }
  std::erase_if(pairs, [&](const MethodPair& pair) {
    return !pair.is_in_both() && (pair.after != nullptr ? of_new : of_base).is_taken(pair.latest());
  });
}

std::vector<LostAssembly> find_lost_assemblies(std::span<const MethodPair> differences,
                                               std::span<const ComparedImage> images) {
  std::map<std::pair<uint64_t, uint32_t>, LostAssembly> candidates = assemblies_without_code(images);
  // A method that is gone has no counterpart to say where its assembly is now.
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> image_in_scope;
  for (const auto& [key, assembly] : candidates) {
    image_in_scope[{key.first, images[assembly.image].scope}] = assembly.image;
  }
  for (const MethodPair& pair : differences) {
    if (pair.before == nullptr || !pair.before->has_code) {
      continue;
    }
    const auto in_scope = image_in_scope.find({pair.before->assembly, images[pair.before->image].scope});
    const uint32_t otherwise = in_scope != image_in_scope.end() ? in_scope->second : UINT32_MAX;
    const auto found = candidates.find({pair.latest().assembly, pair.after != nullptr ? pair.after->image : otherwise});
    if (found != candidates.end()) {
      found->second.measures += pair.before->measures;
    }
  }
  std::vector<LostAssembly> lost;
  for (auto& [key, assembly] : candidates) {
    if (assembly.measures[Metric::size] > 0) {
      lost.push_back(std::move(assembly));
    }
  }
  std::ranges::sort(lost, {}, [](const LostAssembly& each) { return std::tie(each.image, each.name); });
  return lost;
}

} // namespace r2rscope
