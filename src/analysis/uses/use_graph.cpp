#include "analysis/uses/use_graph.h"

#include "analysis/missing/roots.h"
#include "base/limits.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

namespace r2rscope {

class UseGraph::Builder {
public:
  Builder(const R2rImage& image, std::span<const MethodUses> methods, std::vector<Node>& nodes)
      : image_(image), methods_(methods), nodes_(nodes), called_(image) {
    nodes_.resize(methods.size());
    by_entry_.reserve(methods.size());
    for (uint32_t method = 0; method < methods.size(); ++method) {
      if (methods[method].entry != InstanceKey{}) {
        std::vector<uint32_t>& namesakes = by_entry_[methods[method].entry];
        // The same name in each assembly of a composite is common. Much more is not.
        if (namesakes.size() < image.modules().size()) {
          namesakes.push_back(method);
        }
      }
    }
    for (uint32_t method = 0; method < methods.size(); ++method) {
      add_causes(method);
    }
    for (uint32_t method = 0; method < methods.size(); ++method) {
      for (const CellUse& use : methods[method].uses) {
        add_use(method, use);
      }
    }
  }

  bool is_root(uint32_t index) {
    const Method& method = image_.methods().all()[index];
    if (!methods_[index].keys.is_canonical || methods_[index].serves || table_of(method.token) != Table::method_def ||
        !compiled_.contains(method.module) || image_.modules().find(method.module) == nullptr) {
      return false;
    }
    bool found = true;
    succeeds([&] {
      const Roots& roots = roots_.try_emplace(method.module, image_, method.module, called_).first->second;
      found = roots.is_root(method.token) && !roots.is_made_on_demand(method);
    });
    return found;
  }

private:
  using NodesByKey = std::unordered_map<InstanceKey, uint32_t>;

  uint32_t add_node() {
    nodes_.emplace_back();
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  uint32_t node_for(NodesByKey& known, InstanceKey key) {
    const auto [entry, is_new] = known.try_emplace(key);
    return entry->second = is_new ? add_node() : entry->second;
  }

  void link(uint32_t user, uint32_t used, UseKind kind) {
    if (user != used) {
      nodes_[user].used.push_back(used);
      nodes_[used].users.push_back({user, kind});
    }
  }

  /// Those besides calls.
  void add_causes(uint32_t index) {
    const MethodUses& method = methods_[index];
    if (const auto served = method.serves ? by_entry_.find(*method.serves) : by_entry_.end();
        served != by_entry_.end()) {
      link(served->second.front(), index, UseKind::call);
    }
    if (method.has_generic_owner && !method.is_generic) {
      link(node_for(types_, method.keys.owner), index, UseKind::type);
      if (method.is_virtual) {
        link(node_for(heirs_, method.keys.owner), index, UseKind::heir);
      }
    } else if (method.is_generic && method.is_virtual && !method.has_generic_owner) {
      link(node_for(slots_, method.keys.slot), index, UseKind::virtual_call);
    } else if (method.is_generic && method.is_virtual) {
      // An override is compiled for each of its type's instances and each of the calls' arguments.
      for (NodesByKey* owners : {&types_, &heirs_}) {
        const uint32_t both = add_node();
        nodes_[both].needs_all = true;
        link(node_for(slots_, method.keys.slot), both, UseKind::virtual_call);
        link(node_for(*owners, method.keys.owner), both, UseKind::type);
        link(both, index, UseKind::virtual_call);
      }
    }
  }

  const NodesByKey& nodes_between(UseKind kind) const {
    switch (kind) {
    case UseKind::type: return types_;
    case UseKind::heir: return heirs_;
    default: return slots_;
    }
  }

  void add_use(uint32_t user, const CellUse& use) {
    const NodesByKey& between = nodes_between(use.kind);
    if (const auto node = between.find(use.key); node != between.end()) {
      link(user, node->second, use.kind);
    }
    const auto found = by_entry_.find(use.key);
    if (found == by_entry_.end()) {
      return;
    }
    const std::span<const Method> all = image_.methods().all();
    const auto is_in = [&](ModuleIndex module) { return [=](uint32_t each) { return all[each].module == module; }; };
    const std::vector<uint32_t>& namesakes = found->second;
    const auto own = std::ranges::find_if(namesakes, is_in(use.module.value_or(all[user].module)));
    if (own != namesakes.end() || !use.module || table_of(all[namesakes.front()].token) != Table::method_def) {
      link(user, own != namesakes.end() ? *own : namesakes.front(), use.kind);
    }
  }

  const R2rImage& image_;
  std::span<const MethodUses> methods_;
  std::vector<Node>& nodes_;
  std::unordered_map<InstanceKey, std::vector<uint32_t>> by_entry_;
  NodesByKey types_;
  NodesByKey heirs_;
  NodesByKey slots_;
  std::set<ModuleIndex> compiled_{image_.modules().compiled().begin(), image_.modules().compiled().end()};
  CalledMethods called_;
  std::map<ModuleIndex, Roots> roots_;
};

UseGraph::UseGraph(const R2rImage& image, unsigned jobs, Diagnostics& diagnostics) {
  const std::vector<MethodUses> methods = read_method_uses(image, jobs, diagnostics);
  Builder builder(image, methods, nodes_);
  std::vector<uint32_t> roots;
  for (uint32_t method = 0; method < methods.size(); ++method) {
    definitions_.push_back({methods[method].keys.definition, methods[method].keys.owner_definition});
    if (builder.is_root(method)) {
      nodes_[method].root = RootKind::own_right;
      roots.push_back(method);
    }
  }
  reach_from(roots);

  // Of the rest, those that no method calls come first, so that they explain those that they call.
  for (const bool takes_called : {false, true}) {
    for (uint32_t method = 0; method < methods.size(); ++method) {
      const auto is_method = [&](const Edge& user) { return user.node < methods.size(); };
      if (!nodes_[method].is_reached && (takes_called || std::ranges::none_of(nodes_[method].users, is_method))) {
        nodes_[method].root = RootKind::unexplained;
        reach_from(std::array{method});
      }
    }
  }
}

/// Breadth first, where only a step to a method counts.
void UseGraph::reach_from(std::span<const uint32_t> roots) {
  std::deque<uint32_t> waiting(roots.begin(), roots.end());
  for (const uint32_t root : roots) {
    nodes_[root].is_reached = true;
  }
  while (!waiting.empty()) {
    const uint32_t user = waiting.front();
    waiting.pop_front();
    for (const uint32_t used : nodes_[user].used) {
      Node& node = nodes_[used];
      const auto is_reached = [&](const Edge& each) { return nodes_[each.node].is_reached; };
      if (node.is_reached || (node.needs_all && !std::ranges::all_of(node.users, is_reached))) {
        continue;
      }
      node.is_reached = true;
      node.cause = node.needs_all ? node.users.front() : *std::ranges::find(node.users, user, &Edge::node);
      used < definitions_.size() ? waiting.push_back(used) : waiting.push_front(used);
    }
  }
}

UseGraph::Edge UseGraph::cause_of(uint32_t method) const {
  Edge cause = nodes_[method].cause;
  while (cause.node != no_node && cause.node >= definitions_.size()) {
    cause.node = nodes_[cause.node].cause.node;
  }
  return cause;
}

std::vector<UseGraph::Edge> UseGraph::chain_to(uint32_t method) const {
  std::vector<Edge> chain;
  for (uint32_t next = method; next != no_node;) {
    if (chain.size() == limits::use_chain) {
      fail(Problem::limit, "a chain of uses is longer than the limit of ", limits::use_chain, " methods");
    }
    const Edge cause = cause_of(next);
    chain.push_back({std::exchange(next, cause.node), cause.kind});
  }
  std::ranges::reverse(chain);
  return chain;
}

std::vector<UseGraph::Edge> UseGraph::callers_of(uint32_t method) const {
  std::map<uint32_t, UseKind> callers;
  // Those of a generic virtual method lie one or two nodes away.
  const auto add = [&](const auto& self, uint32_t used) -> void {
    for (const Edge& user : nodes_[used].users) {
      if (user.node < definitions_.size()) {
        callers.emplace(user.node, user.kind);
      } else if (user.kind == UseKind::virtual_call) {
        self(self, user.node);
      }
    }
  };
  add(add, method);
  std::vector<Edge> edges;
  edges.reserve(callers.size());
  for (const auto& [caller, kind] : callers) {
    edges.push_back({caller, kind});
  }
  return edges;
}

std::string_view use_code(UseKind kind) {
  constexpr auto codes = std::to_array<std::string_view>({"call", "delegate", "virtual-call", "type", "derived-type"});
  return codes.at(static_cast<size_t>(kind));
}

std::string_view use_phrase(UseKind kind) {
  constexpr auto phrases = std::to_array<std::string_view>(
      {"calls", "makes a delegate of", "makes a virtual call to", "uses the type of", "uses a type that inherits"});
  return phrases.at(static_cast<size_t>(kind));
}

std::string_view root_code(RootKind kind) { return kind == RootKind::own_right ? "own-right" : "unexplained"; }

std::string_view root_phrase(RootKind kind) {
  return kind == RootKind::own_right ? "compiled in its own right"
                                     : "no use was found; a profile may have asked for it";
}

} // namespace r2rscope
