#include "report/size_page.h"

#include "analysis/uses/use_graph.h"
#include "report/code_view.h"
#include "report/keys.h"
#include "report/page_parts.h"

#include <embedded/d3_hierarchy_js.h>
#include <embedded/treemap_css.h>
#include <embedded/treemap_js.h>

#include <algorithm>
#include <memory>
#include <numeric>

namespace r2rscope {
namespace {

struct TreemapGroup {
  const SizeGroup* group = nullptr;
  /// Among the tree's, or one past them for a group that is ours and not the program's.
  size_t level = 0;
};

/// Breadth first, so that the children of a group lie together, and the outer levels in the first chunks.
std::vector<TreemapGroup> treemap_groups(const SizeTree& tree) {
  const std::span<const Level> levels = tree.levels();
  std::vector<TreemapGroup> groups{{&tree.root(), levels.size()}};
  for (size_t next = 0; next < groups.size(); ++next) {
    const SizeGroup& parent = *groups[next].group;
    for (const SizeGroup* child : parent.children) {
      size_t level = parent.child_depth;
      // Most methods have one body.
      if (levels[level] == Level::definition && child->children.size() == 1 &&
          levels[child->child_depth] == Level::method) {
        level = child->child_depth;
        child = child->children.front();
      }
      const bool is_ours = child->short_name == nullptr && child->name.starts_with('[');
      groups.push_back({child, is_ours ? levels.size() : level});
    }
  }
  return groups;
}

/// The place of each among all, by the order that siblings have.
std::vector<uint32_t> treemap_ranks(std::span<const TreemapGroup> groups, bool by_growth) {
  std::vector<uint32_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](uint32_t index) { return groups[index].group->rank(by_growth); });
  std::vector<uint32_t> ranks(groups.size());
  for (uint32_t rank = 0; rank < order.size(); ++rank) {
    ranks[order[rank]] = rank;
  }
  return ranks;
}

void describe_treemap_columns(Sink& sink, std::span<const TreemapGroup> groups, bool has_base) {
  const Sink::Scope record = sink.record(Sink::no_key);
  const auto column = [&](const Key& key, const auto& number_of) {
    PageRow row(sink, key);
    for (const TreemapGroup& each : groups) {
      row << number_of(each);
    }
  };
  column({"level"}, [](const TreemapGroup& each) { return each.level; });
  column({"children"}, [](const TreemapGroup& each) { return each.group->children.size(); });
  column({"size"}, [](const TreemapGroup& each) { return each.group->now.size; });
  if (has_base) {
    column({"base"}, [](const TreemapGroup& each) { return each.group->base.size; });
  }
}

void describe_page_chain(Sink& sink, const CodeSource& image, const UseGraph& graph, uint32_t method,
                         MethodReader& reader) {
  static constexpr Key root_key{"root", ""};
  static constexpr Key chain_key{"chain", ""};
  const std::vector<UseGraph::Edge> chain = graph.chain_to(method);
  sink.string(root_key, root_phrase(graph.nodes()[chain.front().node].root));
  const Sink::Scope list = sink.list(chain_key);
  for (const UseGraph::Edge& step : chain) {
    const Name& name = reader.name(image.methods().all()[step.node], MethodStyle::reference);
    sink.text(Sink::no_key, &step == &chain.front() ? "" : concat(use_phrase(step.kind), ' '), name.view());
  }
}

} // namespace

HtmlPage size_page(std::string title) {
  return page_of_parts(std::move(title), embedded::treemap_css, {embedded::d3_hierarchy_js, embedded::treemap_js});
}

Sink::Scope begin_packed_listings(Sink& sink) {
  static constexpr Key listings_key{"listings", ""};
  return sink.list(listings_key);
}

void describe_packed_listings(Sink& sink, const CodeSource& image, unsigned jobs, Diagnostics& diagnostics) {
  const std::span<const Method> methods = image.methods().all();
  std::optional<UseGraph> graph;
  if (const R2rImage* precompiled = as_image(image)) {
    // The listings report what is damaged.
    succeeds([&] { graph.emplace(*precompiled, jobs, Diagnostics::unreported()); });
  }
  describe_packed_items(sink, {methods.size(), 256, jobs}, diagnostics, [&]() -> ItemDescriber {
    // Addresses, bytes and IL would make the page three times the size.
    return [&, lister = std::make_shared<Lister>(image, ListingOptions{.disassembler = {.hides_addresses = true}}),
            reader = std::make_shared<MethodReader>(image)](Sink& inner, size_t index, Diagnostics& problems) {
      const Sink::Scope record = inner.item(Layout::block);
      if (const Listing* listing = lister->list(methods[index], problems)) {
        inner.string(key::name, listing->name);
        describe_code_view(inner, {.listing = listing}, {});
        if (graph) {
          problems.attempt([&] { describe_page_chain(inner, image, *graph, static_cast<uint32_t>(index), *reader); });
        }
      }
    };
  });
}

void describe_packed_groups(Sink& sink, const SizeResult& result, bool has_listings, unsigned jobs) {
  static constexpr Key levels_key{"levels", ""};
  static constexpr Key details_key{"details", ""};
  const std::vector<TreemapGroup> groups = treemap_groups(*result.tree);
  const std::vector<uint32_t> ranks = treemap_ranks(groups, result.base.has_value());
  {
    PageRow levels(sink, levels_key);
    for (const Level level : result.tree->levels()) {
      levels << level_name(level);
    }
  }
  describe_packed(sink, {"columns"},
                  [&](Sink& inner) { describe_treemap_columns(inner, groups, result.base.has_value()); });

  const Sink::Scope details = sink.list(details_key);
  const ShortName no_parts;
  describe_packed_items(sink, {groups.size(), 2048, jobs}, Diagnostics::unreported(), [&]() -> ItemDescriber {
    return [&](Sink& inner, size_t index, Diagnostics&) {
      const SizeGroup& group = *groups[index].group;
      PageRow row(inner);
      describe_page_name(inner, Sink::no_key, index == 0 ? "All" : group.name,
                         group.short_name != nullptr ? *group.short_name : no_parts);
      row << ranks[index] << group.now.code << group.now.methods;
      for (const uint32_t listing : has_listings ? std::span(group.compiled) : std::span<const uint32_t>()) {
        row << listing;
      }
    };
  });
}

} // namespace r2rscope
