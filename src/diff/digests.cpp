#include "diff/digests.h"

#include "base/parallel.h"
#include "diff/hash.h"
#include "diff/stable_names.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace r2rscope {
namespace {

/// Runs `work(image, run, diagnostics)` over runs of digests that each lie in one image. A reader learns its image's
/// instructions and names as it goes, so runs are as long as keeping every thread busy allows.
template <class Work>
void for_each_run(std::span<MethodDigest> digests, std::span<const ComparedImage> images, unsigned jobs,
                  const Progress& progress, Diagnostics& diagnostics, const Work& work) {
  constexpr size_t shortest_share = 256;
  const size_t share = std::max(digests.size() / (jobs == 0 ? available_processors() : jobs), shortest_share);
  std::vector<std::span<MethodDigest>> runs;
  const size_t total = digests.size();
  while (!digests.empty()) {
    const auto end = std::ranges::upper_bound(digests, digests.front().image, {}, &MethodDigest::image);
    auto in_image = static_cast<size_t>(end - digests.begin());
    for (size_t parts = std::max<size_t>((in_image + (share / 2)) / share, 1); parts > 0; --parts) {
      runs.push_back(digests.first(in_image / parts));
      digests = digests.subspan(runs.back().size());
      in_image -= runs.back().size();
    }
  }
  std::vector<size_t> longest_first(runs.size());
  std::iota(longest_first.begin(), longest_first.end(), size_t{0});
  std::ranges::sort(longest_first, std::greater(), [&](size_t run) { return runs[run].size(); });
  std::vector<Diagnostics> problems(runs.size());
  size_t finished = 0;
  size_t done = 0;
  OrderedLoop(runs.size(), jobs)
      .run(
          [&](size_t piece, size_t /*worker*/, size_t /*slot*/) {
            const size_t run = longest_first[piece];
            work(images[runs[run].front().image], runs[run], problems[run]);
          },
          [&](size_t /*slot*/) {
            done += runs[longest_first[finished++]].size();
            if (progress) {
              progress("comparing", done, total);
            }
          });
  for (size_t run = 0; run < runs.size(); ++run) {
    diagnostics.absorb(problems[run], images[runs[run].front().image].path);
  }
}

void digest_name(MethodDigest& digest, const ComparedImage& image, std::string_view name, Text& scratch) {
  scratch.clear();
  print_signature_key(scratch, name);
  digest.key = hash_text(scratch.view(), image.scope);
  digest.name = hash_text(name);
  const std::string_view lambda = lambda_in(name);
  digest.lambda = lambda.empty() ? 0 : hash_text(lambda);
}

/// An image's code stands against the body that the process ended up with.
uint64_t rank_of(std::string_view tier) {
  if (tier.empty() || tier == "Tier1" || tier == "FullOpts") {
    return 0;
  }
  return tier.starts_with("Instrumented") || tier.ends_with("OSR") ? 2 : 1;
}

void digest_body(MethodDigest& digest, const Image& image, const ComparableCode& code, const CodeDigest& contents) {
  const Listing& listing = code.listing();
  const MethodBody& body = code.body();
  digest.assembly = hash_text(image.modules().name(body.module));
  digest.tier = hash_text(listing.tier);
  digest.order = (rank_of(listing.tier) << 32) | static_cast<uint32_t>(listing.token);
  digest.measures.values = {listing.size,
                            listing.prolog_size != 0 ? listing.prolog_size : body.gc.prolog_size,
                            contents.instructions,
                            static_cast<uint32_t>(body.gc_bytes.size()),
                            static_cast<uint32_t>(body.debug_bytes.size()),
                            static_cast<uint32_t>(body.debug.bounds.size()),
                            static_cast<uint32_t>(body.debug.variables.size())};
  digest.code = contents.hash;
  digest.lambdas_used = contents.lambdas;
}

/// A selected method's counterpart can have another token, address or generated name, and so not be selected itself.
void keep_selected(std::vector<MethodDigest>& digests, std::span<const ComparedImage> images, const MethodQuery& query,
                   unsigned jobs, Diagnostics& diagnostics) {
  std::vector<std::vector<Method>> selected;
  for (const ComparedImage& each : images) {
    Diagnostics of_image;
    selected.push_back(find_methods(*each.image, query, of_image));
    diagnostics.absorb(of_image, each.path);
  }
  Diagnostics of_other_methods;
  for_each_run(digests, images, jobs, {}, of_other_methods,
               [&](const ComparedImage& image, std::span<MethodDigest> run, Diagnostics& problems) {
                 MethodReader reader(*image.image);
                 Text name;
                 Text scratch;
                 for (MethodDigest& digest : run) {
                   name.clear();
                   problems.attempt([&] { reader.print_name(name, *digest.method, MethodStyle::declaration); });
                   digest_name(digest, image, name.view(), scratch);
                   const auto sharers =
                       std::ranges::equal_range(selected[digest.image], digest.method->function, {}, &Method::function);
                   digest.is_selected = std::ranges::find(sharers, *digest.method) != sharers.end();
                 }
               });
  std::unordered_set<uint64_t> keys;
  for (const MethodDigest& digest : digests) {
    if (digest.is_selected) {
      keys.insert(digest.key);
    }
  }
  std::erase_if(digests, [&](const MethodDigest& each) { return each.lambda == 0 && !keys.contains(each.key); });
}

} // namespace

std::vector<MethodDigest> digest_methods(std::span<const ComparedImage> images, const MethodQuery& query,
                                         const CompareOptions& options, unsigned jobs, const Progress& progress,
                                         Diagnostics& diagnostics) {
  std::vector<MethodDigest> digests;
  digests.reserve(std::transform_reduce(images.begin(), images.end(), size_t{0}, std::plus(),
                                        [](const ComparedImage& each) { return each.image->methods().all().size(); }));
  for (uint32_t index = 0; index < images.size(); ++index) {
    for (const Method& method : images[index].image->methods().all()) {
      if (images[index].image->is_chosen(method.module)) {
        digests.push_back({.method = &method, .image = index});
      }
    }
  }
  if (!query.empty()) {
    keep_selected(digests, images, query, jobs, diagnostics);
  }
  for_each_run(digests, images, jobs, progress, diagnostics,
               [&](const ComparedImage& image, std::span<MethodDigest> run, Diagnostics& problems) {
                 ComparableCode code(*image.image, options);
                 Text scratch;
                 for (MethodDigest& digest : run) {
                   if (const CodeDigest* contents = code.digest(*digest.method, problems)) {
                     digest_name(digest, image, code.listing().name, scratch);
                     digest_body(digest, *image.image, code, *contents);
                   } else {
                     digest.method = nullptr;
                   }
                 }
               });
  std::erase_if(digests, [](const MethodDigest& each) { return each.method == nullptr; });
  for (size_t index = 1; index < digests.size(); ++index) {
    digests[index - 1].next_key = digests[index].key;
  }
  return digests;
}

} // namespace r2rscope
