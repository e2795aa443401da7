#include "analysis/uses/retention.h"

#include "analysis/uses/use_graph.h"
#include "base/limits.h"
#include "base/ordered_map.h"
#include "base/pieces.h"
#include "model/name_printer.h"
#include "os/processors.h"

#include <algorithm>
#include <atomic>
#include <map>

namespace r2rscope {
namespace {

using Dependents = std::vector<std::vector<uint32_t>>;

/// For each node, those whose shortest chains need it. Nothing else can be lost with it.
Dependents dependents_in(std::span<const UseGraph::Node> nodes) {
  Dependents dependents(nodes.size());
  for (uint32_t index = 0; index < nodes.size(); ++index) {
    const UseGraph::Node& node = nodes[index];
    if (node.cause.node != UseGraph::no_node) {
      for (const UseGraph::Edge& user : node.needs_all ? std::span(node.users) : std::span(&node.cause, 1)) {
        dependents[user.node].push_back(index);
      }
    }
  }
  return dependents;
}

/// Takes methods out of the graph to see what goes with them. Dominators would not do: a definition is many nodes, and
/// some nodes need two others at once. Not shared between threads.
class Remover {
public:
  Remover(std::span<const UseGraph::Node> nodes, const Dependents& dependents, std::atomic<size_t>& steps)
      : nodes_(nodes), dependents_(dependents), steps_(steps), states_(nodes.size()) {}

  /// The nodes that are lost, those removed included. They last until the next call.
  std::span<const uint32_t> remove(std::span<const uint32_t> removed) {
    doubtful_.assign(removed.begin(), removed.end());
    for (const uint32_t node : removed) {
      states_[node] = State::removed;
    }
    for (size_t next = 0; next < doubtful_.size(); ++next) {
      for (const uint32_t dependent : dependents_[doubtful_[next]]) {
        if (states_[dependent] == State::kept) {
          states_[dependent] = State::doubtful;
          doubtful_.push_back(dependent);
        }
      }
    }
    size_t steps = doubtful_.size();
    for (const uint32_t node : doubtful_) {
      if (states_[node] == State::doubtful && is_used(nodes_[node], steps)) {
        keep(node, steps);
      }
    }
    std::erase_if(doubtful_, [&](uint32_t node) { return std::exchange(states_[node], State::kept) == State::kept; });
    steps_ += steps;
    if (steps_ > limits::retention_steps) {
      fail(Problem::limit, "its chains of uses take more than the limit of ", limits::retention_steps,
           " steps to weigh");
    }
    return doubtful_;
  }

private:
  enum class State : uint8_t { kept, doubtful, removed };

  bool is_used(const UseGraph::Node& node, size_t& steps) const {
    const auto is_kept = [&](const UseGraph::Edge& user) {
      ++steps;
      return states_[user.node] == State::kept && nodes_[user.node].is_reached;
    };
    return node.needs_all ? std::ranges::all_of(node.users, is_kept) : std::ranges::any_of(node.users, is_kept);
  }

  void keep(uint32_t first, size_t& steps) {
    states_[first] = State::kept;
    for (waiting_.assign(1, first); !waiting_.empty();) {
      const UseGraph::Node& user = nodes_[waiting_.back()];
      waiting_.pop_back();
      steps += user.used.size();
      for (const uint32_t used : user.used) {
        if (states_[used] == State::doubtful && (!nodes_[used].needs_all || is_used(nodes_[used], steps))) {
          states_[used] = State::kept;
          waiting_.push_back(used);
        }
      }
    }
  }

  std::span<const UseGraph::Node> nodes_;
  const Dependents& dependents_;
  std::atomic<size_t>& steps_;
  std::vector<State> states_;
  std::vector<uint32_t> doubtful_;
  std::vector<uint32_t> waiting_;
};

/// The compiled methods of one definition.
struct RemovalCandidate {
  std::vector<uint32_t> methods;
  Retainer weight;
};

class RetentionWeigher {
public:
  using Definition = InstanceKey UseGraph::Definitions::*;

  RetentionWeigher(const R2rImage& image, std::span<const SizeOwner> owners, unsigned jobs, Diagnostics& diagnostics)
      : image_(image), jobs_(jobs), graph_(image, jobs, diagnostics), dependents_(dependents_in(graph_.nodes())) {
    for (const SizeOwner& owner : owners.first(graph_.definitions().size())) {
      sizes_.push_back(owner.sizes.total());
    }
  }

  void add_to(std::vector<Retainer>& ranked, Definition definition, size_t top, Diagnostics& diagnostics) {
    std::vector<RemovalCandidate> candidates = candidates_by(definition);
    weigh(candidates);
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const RemovalCandidate& each) { return each.weight.retained_size; });
    for (RemovalCandidate& candidate : candidates | std::views::take(top)) {
      diagnostics.attempt([&] { name(candidate, definition == &UseGraph::Definitions::type); });
      ranked.push_back(std::move(candidate.weight));
    }
    std::ranges::stable_sort(ranked, std::greater(), &Retainer::retained_size);
    ranked.resize(std::min(ranked.size(), top));
  }

private:
  std::vector<RemovalCandidate> candidates_by(Definition definition) const {
    std::vector<RemovalCandidate> candidates;
    std::map<std::pair<InstanceKey, ModuleIndex>, size_t> places;
    for (uint32_t method = 0; method < sizes_.size(); ++method) {
      const std::pair key(graph_.definitions()[method].*definition, image_.methods().all()[method].module);
      const size_t place = places.try_emplace(key, places.size()).first->second;
      candidates.resize(places.size());
      candidates[place].methods.push_back(method);
      candidates[place].weight.size += sizes_[method];
    }
    return candidates;
  }

  void weigh(std::span<RemovalCandidate> candidates) {
    const Pieces<RemovalCandidate> pieces{candidates, 64};
    const auto make_worker = [&] {
      return
          [&, remover = std::make_unique<Remover>(graph_.nodes(), dependents_, steps_)](size_t piece, char& /*none*/) {
            for (RemovalCandidate& candidate : pieces[piece]) {
              for (const uint32_t lost : remover->remove(candidate.methods)) {
                if (lost < sizes_.size()) {
                  candidate.weight.retained_size += sizes_[lost];
                  ++candidate.weight.retained_methods;
                }
              }
            }
          };
    };
    ordered_map<char>({pieces.count(), thread_count(jobs_), pieces.count()}, make_worker, [](size_t, char&) {});
  }

  void name(RemovalCandidate& candidate, bool is_type) const {
    const Method& method = image_.methods().all()[candidate.methods.front()];
    const Assembly* assembly = image_.modules().find(method.module);
    NamePrinter printer(image_.modules());
    Text text;
    if (is_type && assembly != nullptr) {
      printer.type(text, method.module, assembly->owner_of(method.token));
    } else {
      printer.method(text, {.module = method.module, .token = method.token}, {}, MethodStyle::reference);
    }
    candidate.weight.name = text.view();
    candidate.weight.assembly = image_.modules().name(method.module);
  }

  const R2rImage& image_;
  unsigned jobs_;
  UseGraph graph_;
  Dependents dependents_;
  std::vector<uint64_t> sizes_;
  std::atomic<size_t> steps_ = 0;
};

} // namespace

void Retainers::add(const FileSizes& file, size_t top, unsigned jobs, Diagnostics& diagnostics) {
  if (file.image == nullptr) {
    return;
  }
  diagnostics.attempt([&] {
    if (as_image(*file.image) == nullptr) {
      fail(Problem::wrong_input, "is a JIT capture, and --retained is about precompiled code");
    }
    RetentionWeigher weigher(require_image(*file.image), file.owners, jobs, diagnostics);
    weigher.add_to(methods, &UseGraph::Definitions::method, top, diagnostics);
    weigher.add_to(types, &UseGraph::Definitions::type, top, diagnostics);
  });
}

} // namespace r2rscope
