#include "diff/comparison.h"

#include "diff/hash.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

namespace r2rscope {
namespace {

/// As MethodDigest::assembly has them.
std::unordered_set<uint64_t> precompiled_assemblies(std::span<const ComparedImage> images) {
  std::unordered_set<uint64_t> assemblies;
  for (const ComparedImage& each : images) {
    for (const Component& component : each.image->modules().components()) {
      if (each.image->capture() == nullptr && each.image->is_chosen(component.module)) {
        assemblies.insert(hash_text(each.image->modules().name(component.module)));
      }
    }
  }
  return assemblies;
}

} // namespace

void Totals::add(const MethodPair& pair) {
  if (pair.before != nullptr) {
    before += pair.before->measures;
  }
  if (pair.after != nullptr) {
    after += pair.after->measures;
  }
}

Comparison::Comparison(std::vector<ComparedImage> images, ComparisonRequest request, Diagnostics& diagnostics)
    : images_(std::move(images)), request_(std::move(request)) {
  choose_scopes();
  digests_ = digest_methods(images_, request_.query, request_.options, request_.jobs, request_.progress, diagnostics);
  const auto first_new =
      std::ranges::partition_point(digests_, [&](const MethodDigest& each) { return !image_of(each).is_new; });
  const std::vector<MethodPair> pairs = match_methods({digests_.begin(), first_new}, {first_new, digests_.end()});
  identify_lambdas(pairs);
  add_up(pairs);
}

/// A file that both sides have is compared with its namesake. All others share a scope, so that methods are found
/// again in a file that was renamed, a composite or a capture.
void Comparison::choose_scopes() {
  std::map<std::string_view, FileDifference> files;
  for (const ComparedImage& each : has_many_files() ? images() : std::span<const ComparedImage>()) {
    (each.is_new ? files[each.file].is_in_new : files[each.file].is_in_base) = true;
  }
  for (ComparedImage& each : images_) {
    const auto file = files.find(each.file);
    each.scope = file != files.end() && file->second.is_in_base && file->second.is_in_new ? hash_text(each.file) : 0;
  }
  for (auto& [name, file] : files) {
    file.name = name;
    files_.push_back(std::move(file));
  }
}

uint64_t Comparison::lambda_key(const MethodDigest& user, uint64_t lambda) const {
  return hash_next(hash_next(image_of(user).scope, image_of(user).is_new ? 1 : 0), lambda);
}

void Comparison::identify_lambdas(std::span<const MethodPair> pairs) {
  for (const MethodPair& pair : pairs) {
    if (pair.is_in_both() && pair.before->lambda != 0) {
      for (const MethodDigest* each : {pair.before, pair.after}) {
        lambda_identities_.try_emplace(lambda_key(*each, each->lambda), pair.before->code);
      }
    }
  }
}

uint64_t Comparison::lambda_identity(const MethodDigest& user, uint64_t lambda) const {
  const auto found = lambda_identities_.find(lambda_key(user, lambda));
  return found != lambda_identities_.end() ? found->second : 0;
}

bool Comparison::differs(const MethodPair& pair) const {
  if (!pair.is_in_both() || pair.before->code != pair.after->code) {
    return true;
  }
  const auto is_same_lambda = [&](uint64_t before, uint64_t after) {
    return lambda_identity(*pair.before, before) == lambda_identity(*pair.after, after);
  };
  // The same code in another size has other padding.
  const auto has_moved = [&](Metric metric) { return metric != Metric::size && pair.growth(metric).delta() != 0; };
  return !std::ranges::equal(pair.before->lambdas_used, pair.after->lambdas_used, is_same_lambda) ||
         std::ranges::any_of(request_.metrics, has_moved);
}

void Comparison::add_up(std::span<const MethodPair> pairs) {
  FileDifference only_file;
  std::vector<FileDifference*> file_of_image;
  file_of_image.reserve(images_.size());
  for (const ComparedImage& each : images_) {
    file_of_image.push_back(files_.empty() ? &only_file
                                           : &*std::ranges::lower_bound(files_, each.file, {}, &FileDifference::name));
  }
  const std::unordered_set<uint64_t> precompiled = precompiled_assemblies(images_);
  for (const MethodPair& pair : pairs) {
    // A process runs much besides the images that it is compared with.
    const bool is_foreign = request_.options.mixes_notations && !pair.is_in_both() &&
                            image_of(pair.latest()).image->capture() != nullptr &&
                            !precompiled.contains(pair.latest().assembly);
    if (is_foreign || (!pair.latest().is_selected && (pair.before == nullptr || !pair.before->is_selected))) {
      continue;
    }
    totals_.add(pair);
    if (pair.is_in_both()) {
      shared_totals_.add(pair);
    }
    if (pair.before != nullptr) {
      file_of_image[pair.before->image]->totals.before += pair.before->measures;
    }
    if (pair.after != nullptr) {
      file_of_image[pair.after->image]->totals.after += pair.after->measures;
    }
    if (differs(pair)) {
      differences_.push_back(pair);
      ++file_of_image[pair.latest().image]->differences;
    } else {
      ++unchanged_;
    }
  }
}

} // namespace r2rscope
