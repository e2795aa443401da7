#include "analysis/diff/digests.h"

#include "analysis/diff/hash.h"
#include "analysis/diff/premises.h"
#include "analysis/diff/stable_names.h"
#include "analysis/values/cost_counter.h"
#include "base/ordered_map.h"
#include "os/processors.h"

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
  const size_t share = std::max(digests.size() / thread_count(jobs), shortest_share);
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
  size_t done = 0;
  const auto do_run = [&](size_t piece, Diagnostics& of_run) {
    const std::span<MethodDigest> run = runs[longest_first[piece]];
    work(images[run.front().image], run, of_run);
  };
  ordered_map<Diagnostics>({runs.size(), thread_count(jobs)}, stateless(do_run),
                           [&](size_t piece, Diagnostics& of_run) {
                             problems[longest_first[piece]].absorb(of_run);
                             done += runs[longest_first[piece]].size();
                             if (progress) {
                               progress("comparing", done, total);
                             }
                           });
  for (size_t run = 0; run < runs.size(); ++run) {
    diagnostics.absorb(problems[run], images[runs[run].front().image].path);
  }
}

/// `fallback` stands in for a name that cannot be read.
const Name& declaration_of(const Method& method, MethodReader& reader, Name& fallback, Diagnostics& diagnostics) {
  const Name* name = &fallback;
  if (!diagnostics.attempt([&] { name = &reader.name(method, MethodStyle::declaration, NameDetail::numbered); })) {
    fallback.clear();
    fallback.text << "method " << method.token;
  }
  return *name;
}

void digest_name(MethodDigest& digest, const ComparedImage& image, const Name& name, Text& scratch) {
  scratch.clear();
  print_signature_key(scratch, name);
  digest.key = hash_text(scratch.view(), digest.has_code ? image.scope : ~image.scope);
  digest.name = hash_text(name.view());
  digest.lambda = hash_of_lambda(name);
}

/// An image's code stands against the body that the process ended up with.
uint64_t rank_of(TierKind tier) {
  if (tier == TierKind::precompiled || tier == TierKind::optimized) {
    return 0;
  }
  return tier == TierKind::quick ? 1 : 2;
}

void digest_body(MethodDigest& digest, const CodeSource& image, const ComparableCode& code,
                 const CodeDigest& contents) {
  const Listing& listing = code.listing();
  digest.assembly = hash_text(image.modules().name(digest.method->module));
  digest.tier = hash_text(listing.tier);
  digest.order = (rank_of(listing.tier_kind) << 32) | static_cast<uint32_t>(listing.token);
  if (digest.has_code) {
    digest.measures.values = {listing.size, code.prolog_size(), contents.instructions};
  }
  if (const BodySamples* samples = digest.has_code ? listing.samples : nullptr) {
    digest.measures[Metric::time] = static_cast<uint32_t>(image.samples()->milliseconds_of(samples->total));
  }
  digest.code = contents.hash;
  digest.lambdas_used = contents.lambdas;
  digest.callees = contents.callees;
  digest.is_checked = contents.is_checked;
}

void digest_run(const ComparedImage& image, std::span<MethodDigest> run, const CompareOptions& options,
                Diagnostics& diagnostics) {
  ComparableCode code(*image.image, options);
  PremiseReader premises(*image.image);
  Text scratch;
  for (MethodDigest& digest : run) {
    const Method& method = *digest.method;
    const CodeDigest* contents = digest.has_code ? code.digest(method, diagnostics) : code.read_il(method, diagnostics);
    if (contents == nullptr) {
      digest.method = nullptr;
      continue;
    }
    digest_name(digest, image, *code.listing().declaration, scratch);
    digest_body(digest, *image.image, code, *contents);
    // A capture has none.
    for (const std::string& premise : options.mixes_notations ? Premises() : premises.of(method, diagnostics)) {
      digest.code = hash_text(premise, digest.code);
    }
  }
}

Definition definition_named(const Name& declaration, const Method& method, const CodeSource& image) {
  const uint64_t assembly = hash_text(image.modules().name(method.module));
  Text key;
  print_signature_key(key, declaration);
  return {hash_text(key.view(), assembly), hash_text(declaration.view(), assembly)};
}

/// What a query asks for in one image.
struct Selection {
  std::vector<Method> with_code;
  std::vector<Method> without_code;

  bool has(const MethodDigest& digest) const {
    if (!digest.has_code) {
      const auto place = [](const Method& method) { return std::pair(method.module, method.token); };
      return std::ranges::count(std::ranges::equal_range(without_code, place(*digest.method), {}, place),
                                *digest.method) > 0;
    }
    const auto sharers = std::ranges::equal_range(with_code, digest.method->function, {}, &Method::function);
    return std::ranges::find(sharers, *digest.method) != sharers.end();
  }
};

/// A selected method's counterpart can have another token, address or generated name, and so not be selected itself.
void keep_selected(std::vector<MethodDigest>& digests, std::span<const ComparedImage> images, const MethodQuery& query,
                   unsigned jobs, Diagnostics& diagnostics) {
  std::vector<Selection> selections;
  for (const ComparedImage& each : images) {
    Diagnostics of_image;
    const bool may_lack_code = !each.without_code.empty() && query.addresses.empty();
    selections.push_back({find_methods(*each.image, query, of_image),
                          may_lack_code ? find_missing_methods(*each.image, query, of_image) : std::vector<Method>()});
    diagnostics.absorb(of_image, each.path);
  }
  std::vector<uint64_t> definitions(digests.size());
  const auto definition = [&](const MethodDigest& digest) -> uint64_t& {
    return definitions[static_cast<size_t>(&digest - digests.data())];
  };
  for_each_run(digests, images, jobs, {}, Diagnostics::unreported(),
               [&](const ComparedImage& image, std::span<MethodDigest> run, Diagnostics& problems) {
                 MethodReader reader(*image.image);
                 Name fallback;
                 Text scratch;
                 for (MethodDigest& digest : run) {
                   const Method& method = *digest.method;
                   const Name& name = declaration_of(method, reader, fallback, problems);
                   digest_name(digest, image, name, scratch);
                   digest.is_selected = selections[digest.image].has(digest);
                   definition(digest) = method.signature == Rva{} && !method.is_resumption_stub
                                            ? definition_named(name, method, *image.image).key
                                            : Definition::of(method, *image.image, reader).key;
                 }
               });
  // A method with code can have a counterpart without, and the reverse.
  const auto in_form = [&](const MethodDigest& digest, bool has_code) {
    return hash_next(definition(digest), has_code ? 1 : 0);
  };
  std::unordered_set<uint64_t> wanted;
  for (const MethodDigest& digest : digests) {
    if (digest.is_selected) {
      wanted.insert({digest.key, in_form(digest, !digest.has_code)});
    }
  }
  for (MethodDigest& digest : digests) {
    if (digest.lambda == 0 && !wanted.contains(digest.key) && !wanted.contains(in_form(digest, digest.has_code))) {
      digest.method = nullptr;
    }
  }
  std::erase_if(digests, [](const MethodDigest& each) { return each.method == nullptr; });
}

} // namespace

Definition Definition::of(const Method& method, const CodeSource& image, MethodReader& reader) {
  const Name unknown;
  const Name* name = &unknown;
  if (!image.traits().stores_names) {
    const Method definition{
        .module = method.module, .token = method.token, .is_async_variant = method.is_async_variant};
    succeeds([&] { name = &reader.name(definition, MethodStyle::declaration, NameDetail::numbered); });
  }
  return definition_named(*name, method, image);
}

std::vector<MethodDigest> digest_methods(std::span<const ComparedImage> images, const MethodQuery& query,
                                         const CompareOptions& options, unsigned jobs, const Progress& progress,
                                         Diagnostics& diagnostics) {
  std::vector<MethodDigest> digests;
  digests.reserve(
      std::transform_reduce(images.begin(), images.end(), size_t{0}, std::plus(), [](const ComparedImage& each) {
        return each.image->methods().all().size() + each.without_code.size();
      }));
  for (uint32_t index = 0; index < images.size(); ++index) {
    for (const Method& method : images[index].image->methods().all()) {
      if (images[index].image->is_chosen(method.module)) {
        digests.push_back({.method = &method, .image = index});
      }
    }
    for (const Method& method : images[index].without_code) {
      digests.push_back({.method = &method, .image = index, .has_code = false});
    }
  }
  if (!query.empty()) {
    keep_selected(digests, images, query, jobs, diagnostics);
  }
  for_each_run(digests, images, jobs, progress, diagnostics,
               [&](const ComparedImage& image, std::span<MethodDigest> run, Diagnostics& problems) {
                 digest_run(image, run, options, problems);
               });
  std::erase_if(digests, [](const MethodDigest& each) { return each.method == nullptr; });
  for (size_t index = 1; index < digests.size(); ++index) {
    digests[index - 1].next_key = digests[index].key;
  }
  return digests;
}

void count_costs(std::span<MethodDigest> digests, std::span<const ComparedImage> images, unsigned jobs,
                 Diagnostics& diagnostics) {
  for_each_run(digests, images, jobs, {}, diagnostics,
               [&](const ComparedImage& image, std::span<MethodDigest> run, Diagnostics& problems) {
                 CostCounter counter(*image.image);
                 for (MethodDigest& digest : run) {
                   const Costs costs =
                       digest.has_code ? counter.count(*digest.method, problems).value_or(Costs{}) : Costs{};
                   digest.measures[Metric::allocations] = costs.allocations;
                   digest.measures[Metric::boxes] = costs.boxes;
                   digest.measures[Metric::bounds_checks] = costs.bounds_checks;
                   digest.measures[Metric::indirect_calls] = costs.indirect_calls;
                 }
               });
}

void measure_tables(std::span<MethodDigest> digests, std::span<const ComparedImage> images, unsigned jobs,
                    Diagnostics& diagnostics) {
  constexpr MethodParts parts{
      .fixups = false, .name = MethodStyle::reference, .unwind = false, .variable_names = false};
  for_each_run(digests, images, jobs, {}, diagnostics,
               [&](const ComparedImage& image, std::span<MethodDigest> run, Diagnostics& problems) {
                 MethodReader reader(*image.image);
                 for (MethodDigest& digest : run) {
                   if (const MethodBody* body =
                           digest.has_code ? reader.read(*digest.method, parts, problems) : nullptr) {
                     digest.measures[Metric::gc_size] = static_cast<uint32_t>(body->gc_bytes.size());
                     digest.measures[Metric::debug_size] = static_cast<uint32_t>(body->debug_bytes.size());
                     digest.measures[Metric::bounds] = static_cast<uint32_t>(body->debug.bounds.size());
                     digest.measures[Metric::variables] = static_cast<uint32_t>(body->debug.variables.size());
                   }
                 }
               });
}

} // namespace r2rscope
