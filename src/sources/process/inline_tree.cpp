#include "sources/process/inline_tree.h"

#include "formats/r2r/codec/debug_info.h"

#include <algorithm>
#include <map>

namespace r2rscope {
namespace {

constexpr uint32_t not_known = CapturedInline::unknown;

class TreeCompleter {
public:
  TreeCompleter(std::span<const ReportedInline> nodes, std::span<const MethodCalls* const> methods)
      : nodes_(nodes), methods_(methods), tree_(nodes.size()) {}

  std::vector<CapturedInline> complete(bool trusts_calls) {
    follow_links();
    if (trusts_calls) {
      adopt_orphans();
      place_reported_calls();
    } else {
      derive_calls();
    }
    return std::move(tree_);
  }

private:
  /// Nodes are in pre-order, but each list of children starts with the last.
  void follow_links() {
    for (uint32_t parent = 0; parent < nodes_.size(); ++parent) {
      for (uint32_t child = nodes_[parent].child;
           child > parent && child < nodes_.size() && tree_[child].parent == not_known; child = nodes_[child].sibling) {
        tree_[child].parent = parent;
      }
    }
  }

  const IlCall* call_at(uint32_t parent, uint32_t offset) const {
    const std::vector<IlCall>& calls = methods_[parent]->calls;
    const auto call = std::ranges::lower_bound(calls, offset, {}, &IlCall::offset);
    return call != calls.end() && call->start <= offset ? &*call : nullptr;
  }

  /// A node's parent is the node before it or an ancestor of that, and has the right call at the reported offset.
  void adopt_orphans() {
    std::vector<uint32_t> open{0};
    for (uint32_t index = 1; index < nodes_.size(); ++index) {
      uint32_t& parent = tree_[index].parent;
      const auto fits = [&](uint32_t candidate) {
        const IlCall* call = call_at(candidate, nodes_[index].call);
        return call != nullptr && call->callee == methods_[index]->key;
      };
      if (const uint32_t elder = nodes_[index].sibling; parent == not_known && elder > 0 && elder < index) {
        parent = tree_[elder].parent;
      }
      if (parent == not_known && std::ranges::count_if(open, fits) == 1) {
        parent = *std::ranges::find_if(open, fits);
      }
      if (const auto found = std::ranges::find(open, parent); found != open.end()) {
        open.erase(found + 1, open.end());
      }
      open.push_back(index);
    }
  }

  void place(uint32_t index, const IlCall& call) {
    tree_[index].call = call.offset;
    tree_[index].statement = call.statement;
    tree_[index].statement_flags = call.stack_is_empty ? Bound::stack_empty : 0;
  }

  void place_reported_calls() {
    for (uint32_t index = 1; index < nodes_.size(); ++index) {
      const uint32_t parent = tree_[index].parent;
      if (const IlCall* call = parent != not_known ? call_at(parent, nodes_[index].call) : nullptr) {
        place(index, *call);
      }
    }
  }

  /// The JIT inlines in the order of the IL. If it left out some of several like calls, nothing says which.
  void derive_calls() {
    std::map<std::pair<uint32_t, CalleeKey>, std::vector<uint32_t>> groups;
    for (uint32_t index = 1; index < nodes_.size(); ++index) {
      if (const std::optional<CalleeKey>& key = methods_[index]->key; key && tree_[index].parent != not_known) {
        groups[{tree_[index].parent, *key}].push_back(index);
      }
    }
    std::vector<IlCall> calls;
    for (const auto& [group, members] : groups) {
      calls.clear();
      std::ranges::copy_if(methods_[group.first]->calls, std::back_inserter(calls),
                           [&](const IlCall& call) { return call.callee == group.second; });
      for (size_t index = 0; index < members.size() && (calls.size() == 1 || calls.size() == members.size()); ++index) {
        place(members[index], calls[calls.size() == 1 ? 0 : index]);
      }
    }
  }

  std::span<const ReportedInline> nodes_;
  std::span<const MethodCalls* const> methods_;
  std::vector<CapturedInline> tree_;
};

} // namespace

std::vector<CapturedInline> complete_inline_tree(std::span<const ReportedInline> nodes,
                                                 std::span<const MethodCalls* const> methods, bool trusts_calls) {
  return TreeCompleter(nodes, methods).complete(trusts_calls);
}

} // namespace r2rscope
