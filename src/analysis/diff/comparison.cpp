#include "analysis/diff/comparison.h"

#include "analysis/diff/hash.h"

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
    for (const ModuleIndex module : each.image->modules().compiled()) {
      if (each.image->is_chosen(module)) {
        assemblies.insert(hash_text(each.image->modules().name(module)));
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
  if (pair.is_lost()) {
    lost += pair.before->measures;
  }
}

Comparison::Comparison(std::vector<ComparedImage> images, ComparisonRequest request, Diagnostics& diagnostics)
    : images_(std::move(images)), request_(std::move(request)) {
  choose_scopes();
  // Against a capture, a method that the JIT compiled is simply added.
  for (ComparedImage& each : request_.options.mixes_notations ? std::span<ComparedImage>() : std::span(images_)) {
    Diagnostics of_image;
    each.without_code = find_missing_methods(*each.image, {}, of_image);
    diagnostics.absorb(of_image, each.path);
  }
  digests_ = digest_methods(images_, request_.query, request_.options, request_.jobs, request_.progress, diagnostics);
  if (request_.options.measures_tables) {
    measure_tables(digests_, images_, request_.jobs, request_.compares_tables() ? diagnostics : measuring_problems_);
  }
  if (request_.counts_costs()) {
    count_costs(digests_, images_, request_.jobs, diagnostics);
  }
  const auto first_new =
      std::ranges::partition_point(digests_, [&](const MethodDigest& each) { return !image_of(each).is_new; });
  std::vector<MethodPair> pairs = match_methods({digests_.begin(), first_new}, {first_new, digests_.end()});
  match_with_definitions(pairs, images_);
  identify_lambdas(pairs);
  add_up(pairs);
  conditions_ = compare_image_conditions(pairs, images_, diagnostics);
  lost_assemblies_ = find_lost_assemblies(differences_, images_);
  judge_files();
}

/// A file that both sides have is compared with its namesake. All others share a scope, so that methods are found
/// again in a file that was renamed, a composite or a capture.
void Comparison::choose_scopes() {
  struct Sides {
    bool is_in_base = false;
    bool is_in_new = false;
    bool is_il_only = false;
    size_t index = 0;
  };
  if (!has_many_files()) {
    return;
  }
  std::map<std::string_view, Sides> files;
  for (const ComparedImage& each : images_) {
    Sides& sides = files[each.file];
    (each.is_new ? sides.is_in_new : sides.is_in_base) = true;
    sides.is_il_only = sides.is_il_only || each.is_il_only;
  }
  for (auto& [name, sides] : files) {
    sides.index = files_.size();
    FileDifference& file = files_.emplace_back(FileDifference{std::string(name)});
    // An IL-only assembly is here because the other side has it too, if only in a composite.
    if (sides.is_in_base != sides.is_in_new && !sides.is_il_only) {
      file.fate = sides.is_in_new ? Fate::added : Fate::removed;
    }
  }
  for (ComparedImage& each : images_) {
    const Sides& sides = files[each.file];
    each.scope = sides.is_in_base && sides.is_in_new ? hash_text(each.file) : 0;
    file_of_image_.push_back(sides.index);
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

Likeness Comparison::compare(const MethodPair& pair) const {
  if (pair.fate() != Fate::changed || pair.before->code != pair.after->code ||
      pair.before->callees.size() != pair.after->callees.size()) {
    return Likeness::different;
  }
  const auto is_same_lambda = [&](uint64_t before, uint64_t after) {
    return lambda_identity(*pair.before, before) == lambda_identity(*pair.after, after);
  };
  const auto has_moved = [&](Metric metric) { return pair.has_moved(metric); };
  if (!std::ranges::equal(pair.before->lambdas_used, pair.after->lambdas_used, is_same_lambda) ||
      std::ranges::any_of(request_.metrics, has_moved)) {
    return Likeness::different;
  }
  Likeness worst = pair.before->is_checked && pair.after->is_checked ? Likeness::same : Likeness::unchecked;
  for (size_t index = 0; index < pair.before->callees.size(); ++index) {
    worst = std::max(worst, compare_callees(pair.before->callees[index], pair.after->callees[index]));
  }
  return worst;
}

void Comparison::add_up(std::span<const MethodPair> pairs) {
  const std::unordered_set<uint64_t> precompiled = precompiled_assemblies(images_);
  for (const MethodPair& pair : pairs) {
    // A process runs much besides the images that it is compared with.
    const bool is_foreign = request_.options.mixes_notations && !pair.is_in_both() &&
                            image_of(pair.latest()).image->traits().is_of_process &&
                            !precompiled.contains(pair.latest().assembly);
    if (!is_foreign && pair.is_selected()) {
      add_pair(pair);
    }
  }
}

void Comparison::add_pair(const MethodPair& pair) {
  totals_.add(pair);
  if (pair.fate() == Fate::changed) {
    shared_totals_.add(pair);
  }
  FileDifference& latest = file_of(pair.latest().image);
  FileDifference& earliest = pair.before != nullptr ? file_of(pair.before->image) : latest;
  earliest.totals.add({pair.before, pair.is_lost() ? pair.after : nullptr});
  latest.totals.add({nullptr, pair.after});
  const Likeness likeness = compare(pair);
  if (likeness != Likeness::same || pair.before->measures.values != pair.after->measures.values) {
    unequal_.push_back({pair, likeness});
  }
  switch (likeness) {
  case Likeness::same: ++(pair.is_il_only() ? unchanged_il_only_ : unchanged_); break;
  case Likeness::unchecked:
    unchecked_.push_back(pair);
    ++latest.unchecked;
    break;
  case Likeness::different:
    differences_.push_back(pair);
    ++latest.differences;
    earliest.differences += &earliest != &latest && !earliest.fate ? 1U : 0U;
  }
}

void Comparison::judge_files() {
  for (const ConditionDifference& each : conditions_) {
    FileDifference& file = file_of(each.image);
    file.fate = file.fate.value_or(Fate::changed);
  }
  for (const LostAssembly& each : lost_assemblies_) {
    if (FileDifference& file = file_of(each.image); file.totals.after[Metric::size] == 0) {
      file.fate = Fate::lost;
    }
  }
  for (FileDifference& file : files_) {
    if (file.differences > 0) {
      file.fate = file.fate.value_or(Fate::changed);
    }
  }
}

} // namespace r2rscope
