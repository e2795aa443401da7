#include "analysis/size/size_tree.h"

#include "analysis/size/owner_names.h"
#include "base/escape.h"
#include "base/ordered_map.h"
#include "base/pieces.h"
#include "os/path.h"
#include "os/processors.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <tuple>

namespace r2rscope {
namespace {

bool is_of_methods(Level level) { return level >= Level::name_space; }

/// The names of a run of owners, level by level. Those of a file's own levels are empty unless they differ from its.
struct NamedOwners {
  std::span<const SizeOwner> owners;
  Text text;
  std::vector<TextSpan> names;
  /// One for each name, or none.
  std::vector<ShortName> short_names;
  Diagnostics problems;

  void name(const FileSizes& file, std::span<const Level> levels, OwnerNames& namer, bool with_short_names) {
    text.clear();
    names.clear();
    short_names.assign(with_short_names ? owners.size() * levels.size() : 0, {});
    for (const SizeOwner& owner : owners) {
      const bool is_method = owner.kind != SizeOwner::Kind::component;
      const bool is_known =
          is_method && std::ranges::any_of(levels, is_of_methods) && problems.attempt([&] { namer.select(owner); });
      for (const Level level : levels) {
        const size_t start = text.size();
        if (level == Level::assembly && file.assembly.empty()) {
          problems.attempt([&] { text << Escaped{file.assemblies->name(owner.method.module)}; });
        } else if (is_method && is_of_methods(level) &&
                   !(is_known && problems.attempt([&] { namer.print(text, level); }))) {
          text.truncate(start);
          text << "[damaged]";
        } else if (is_method && is_of_methods(level) && with_short_names) {
          succeeds([&] { short_names[names.size()] = namer.short_name(level, text.size() - start); });
        }
        names.push_back(text.since(start));
      }
    }
  }
};

} // namespace

SizeTree::SizeTree(std::vector<Level> levels, bool keeps_short_names)
    : levels_(std::move(levels)), keeps_short_names_(keeps_short_names) {
  groups_.emplace_back();
}

void SizeTree::add(const FileSizes& file, std::string_view name, bool is_base, unsigned jobs,
                   Diagnostics& diagnostics) {
  const std::string file_name = concat(Escaped{name});
  const std::string assembly = file.assembly.empty()
                                   ? concat('[', Escaped{text_of(std::filesystem::path(name).filename())}, ']')
                                   : concat(Escaped{file.assembly});
  std::vector<std::string_view> names;
  names.reserve(levels_.size());
  for (const Level level : levels_) {
    names.emplace_back(level == Level::file ? std::string_view(file_name) : "");
    names.back() = level == Level::assembly ? assembly : names.back();
  }
  PartSizes rest = file.parts;
  for (const SizeOwner& owner : file.owners) {
    for (const Part part : all_parts) {
      rest[part] -= owner.sizes[part];
    }
  }
  descend({.names = names, .sizes = &rest, .is_base = is_base}, groups_.front(), 0, std::nullopt);
  if (!file.owners.empty()) {
    add_owners(file, names, is_base, jobs, diagnostics);
  }
}

void SizeTree::add_owners(const FileSizes& file, std::span<const std::string_view> file_names, bool is_base,
                          unsigned jobs, Diagnostics& diagnostics) {
  const Pieces<const SizeOwner> pieces{file.owners, 512};
  if (children_.bucket_count() < file.owners.size()) {
    children_.reserve(file.owners.size() * 2);
  }
  std::vector<std::string_view> names(levels_.size());
  const auto name_piece = [&](size_t piece, NamedOwners& named) {
    OwnerNames namer(file);
    named.owners = pieces[piece];
    named.name(file, levels_, namer, keeps_short_names_);
  };
  ordered_map<NamedOwners>({pieces.count(), thread_count(jobs)}, stateless(name_piece),
                           [&](size_t /*piece*/, NamedOwners& named) {
                             auto next_name = named.names.begin();
                             for (const SizeOwner& owner : named.owners) {
                               for (size_t depth = 0; depth < names.size(); ++depth, ++next_name) {
                                 names[depth] = next_name->size > 0 ? named.text.view(*next_name) : file_names[depth];
                               }
                               Entry entry{names, &owner.sizes, owner.kind != SizeOwner::Kind::component, {}, is_base};
                               if (keeps_short_names_) {
                                 const auto end = static_cast<size_t>(next_name - named.names.begin());
                                 entry.short_names = std::span(named.short_names).first(end).last(names.size());
                               }
                               if (owner.kind == SizeOwner::Kind::compiled) {
                                 entry.compiled = is_base ? 0 : compiled_count_++;
                               }
                               descend(entry, groups_.front(), 0, std::nullopt);
                             }
                             diagnostics.absorb(named.problems);
                           });
}

/// `part` is the one of the entry's that the group holds, if it does not hold them all.
void SizeTree::descend(const Entry& entry, SizeGroup& group, size_t depth, std::optional<Part> part) {
  const PartSizes& sizes = *entry.sizes;
  (entry.is_base ? group.base : group.now) +=
      {part ? sizes[*part] : sizes.total(), part.value_or(Part::code) == Part::code ? sizes[Part::code] : 0,
       entry.compiled ? 1U : 0U};
  if (depth > 0 && depth <= levels_.size() && levels_[depth - 1] == Level::method && entry.compiled && !entry.is_base) {
    group.compiled.push_back(*entry.compiled);
  }
  while (depth < levels_.size() && entry.is_method && levels_[depth] == Level::instance && entry.names[depth].empty()) {
    ++depth;
  }
  if (depth == levels_.size()) {
    return;
  }
  const bool is_ownerless = is_of_methods(levels_[depth]) && !entry.is_method;
  if (levels_[depth] != Level::part && !is_ownerless) {
    SizeGroup& named = child(group, depth, entry.names[depth]);
    if (named.short_name == nullptr && !entry.short_names.empty() && !entry.short_names[depth].member.empty()) {
      named.short_name = &short_names_.emplace_back(entry.short_names[depth]);
    }
    descend(entry, named, depth + 1, part);
    return;
  }
  for (const Part each : all_parts) {
    if (sizes[each] == 0 || part.value_or(each) != each) {
      continue;
    }
    if (is_ownerless) {
      descend(entry, child(group, depth, concat('[', part_name(each), ']')), levels_.size(), each);
    } else {
      descend(entry, child(group, depth, part_name(each)), depth + 1, each);
    }
  }
}

SizeGroup& SizeTree::child(SizeGroup& parent, size_t depth, std::string_view name) {
  // Methods of one type mostly lie together.
  if (!parent.children.empty() && parent.children.back()->name == name) {
    return *parent.children.back();
  }
  if (const auto known = children_.find({&parent, name}); known != children_.end()) {
    return *known->second;
  }
  SizeGroup& group = new_group(name);
  children_.emplace(ChildKey{&parent, group.name}, &group);
  parent.children.push_back(&group);
  parent.child_depth = static_cast<uint8_t>(depth);
  return group;
}

SizeGroup& SizeTree::new_group(std::string_view name) {
  auto* kept = static_cast<char*>(memory_.allocate(name.size() + 1, 1));
  std::ranges::copy(name, kept);
  return groups_.emplace_back(SizeGroup{.name = {kept, name.size()}});
}

void SizeTree::sort(const Order& order) { sort_below(groups_.front(), order, order.top); }

void SizeTree::sort_below(SizeGroup& group, const Order& order, size_t top) {
  std::vector<SizeGroup*>& children = group.children;
  if (!children.empty() && levels_[group.child_depth] == Level::instance) {
    group.instances =
        static_cast<uint32_t>(std::ranges::count_if(children, [](const SizeGroup* each) { return each->now.methods; }));
  }
  const auto rank = [&](const SizeGroup* each) { return each->rank(order.by_growth); };
  size_t kept = std::min(top, children.size());
  if (order.only_changes) {
    kept = std::min(kept, static_cast<size_t>(std::ranges::count_if(children, &SizeGroup::growth)));
  }
  // A group that stood for one other would save nothing.
  kept += kept + 1 == children.size() ? 1U : 0U;
  const auto end = children.begin() + static_cast<ptrdiff_t>(kept);
  std::ranges::nth_element(children, end, {}, rank);
  std::ranges::sort(children.begin(), end, {}, rank);
  std::for_each(children.begin(), end, [&](SizeGroup* each) { sort_below(*each, order, order.nested_top); });
  if (end != children.end()) {
    SizeGroup& rest = new_group(concat('[', children.size() - kept, " more]"));
    std::for_each(end, children.end(), [&](const SizeGroup* each) {
      rest.now += each->now;
      rest.base += each->base;
    });
    children.erase(end, children.end());
    children.push_back(&rest);
  }
}

} // namespace r2rscope
