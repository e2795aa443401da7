#include "report/size_report.h"

#include "report/keys.h"

#include <cmath>
#include <cstdlib>
#include <map>

namespace r2rscope {
namespace {

namespace size_key {
constexpr Key file_size{"file_size", ""};
constexpr Key size{"size", "Bytes"};
constexpr Key share{"", "Share"};
constexpr Key base{"base_size", "Base"};
constexpr Key growth{"growth", "Growth"};
constexpr Key percent{"", ""};
constexpr Key code{"code", "Code"};
constexpr Key methods{"methods", "Methods"};
constexpr Key instances{"instances", "Instances"};
constexpr Key packed{"packed_size", "Packed"};
constexpr Key parts{"parts", ""};
constexpr Key groups{"groups", ""};
} // namespace size_key

/// `1,234,567`
std::string with_commas(uint64_t number) {
  std::string digits = concat(number);
  for (size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, 1, ',');
  }
  return digits;
}

std::string percent_of(uint64_t some, uint64_t whole) {
  const int64_t tenths = whole == 0 ? 0 : std::llround(1000.0 * static_cast<double>(some) / static_cast<double>(whole));
  return concat(tenths / 10, '.', tenths % 10, '%');
}

void describe_count(Sink& sink, const Key& key, uint64_t count) { sink.number(key, static_cast<int64_t>(count)); }

void describe_bytes(Sink& sink, const SizeResult& result, uint64_t size, uint64_t base) {
  describe_count(sink, size_key::size, size);
  if (result.base) {
    describe_count(sink, size_key::base, base);
    sink.number(size_key::growth, static_cast<int64_t>(size - base));
  }
}

void describe_tally(Sink& sink, const SizeResult& result, const SizeGroup& group) {
  describe_bytes(sink, result, group.now.size, group.base.size);
  describe_count(sink, size_key::code, group.now.code);
  describe_count(sink, size_key::methods, group.now.methods);
}

void describe_nested(Sink& sink, const SizeResult& result, const SizeGroup& parent) {
  const Sink::Scope list = sink.list(size_key::groups);
  for (const SizeGroup* group : parent.children) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string(key::name, group->name);
    describe_tally(sink, result, *group);
    if (group->instances > 0) {
      sink.number(size_key::instances, group->instances);
    }
    describe_nested(sink, result, *group);
    sink.flush_if_large();
  }
}

/// What the files of each outermost group take up in their archives. Empty unless those groups are files.
class PackedSizes {
public:
  explicit PackedSizes(const SizeResult& result) {
    const std::span<const Level> levels = result.tree->levels();
    if (!result.has_archive || levels.empty() || levels.front() != Level::file) {
      return;
    }
    std::map<std::string_view, uint64_t> by_name;
    for (const SizeResult::File& file : result.files) {
      by_name[file.name] += file.packed_size.value_or(file.parts.total());
    }
    const SizeGroup& root = result.tree->root();
    uint64_t rest = sizes_[&root] = result.packed_size;
    for (const SizeGroup* group : root.children) {
      // The last may stand for those that were left out.
      rest -= sizes_[group] = group == root.children.back() ? rest : by_name[group->name];
    }
  }

  bool empty() const { return sizes_.empty(); }

  std::optional<uint64_t> of(const SizeGroup& group) const {
    const auto found = sizes_.find(&group);
    return found != sizes_.end() ? std::optional(found->second) : std::nullopt;
  }

private:
  std::map<const SizeGroup*, uint64_t> sizes_;
};

class SizeTables {
public:
  SizeTables(Sink& sink, const SizeResult& result) : sink_(sink), result_(result), packed_(result) {}

  void describe_parts() const {
    static constexpr Key part_key{"", "Part"};
    static constexpr Key holds_key{"", "Holds"};
    const std::vector<TableColumn> columns = columns_with({{&part_key, -12}, {&holds_key, 0}});
    const Sink::Scope table = sink_.table(size_key::parts, columns);
    const PartSizes base = result_.base.value_or(PartSizes{});
    for (const Part part : all_parts) {
      if (result_.parts[part] + base[part] > 0 || part == Part::unattributed) {
        const Sink::Scope row = sink_.item(Layout::line);
        describe_cells(result_.parts[part], base[part]);
        sink_.string(part_key, part_name(part));
        sink_.string(holds_key, part_description(part));
      }
    }
    {
      const Sink::Scope row = sink_.item(Layout::line);
      describe_cells(result_.parts.total(), base.total());
      sink_.string(part_key, "total");
    }
    if (result_.has_archive) {
      const Sink::Scope row = sink_.item(Layout::line);
      describe_cells(result_.packed_size, result_.base_packed_size);
      sink_.string(part_key, "packed");
      sink_.string(holds_key, "All of that, as the archive has it");
    }
  }

  void describe_groups() const {
    const SizeTree& tree = *result_.tree;
    std::vector<TableColumn> columns = columns_with({{&size_key::code, bytes_width()}, {&size_key::methods, 7}});
    if (!packed_.empty()) {
      columns.insert(columns.end() - 2, {&size_key::packed, bytes_width()});
    }
    if (std::ranges::count(tree.levels(), Level::generic) > 0) {
      columns.push_back({&size_key::instances, 9});
    }
    columns.push_back({&key::name, 0});
    const Sink::Scope table = sink_.table(size_key::groups, columns);
    describe_below(tree.root(), "");
    describe_row(tree.root(), "total");
  }

private:
  int bytes_width() const {
    const uint64_t most = std::max({result_.parts.total(), result_.base ? result_.base->total() : 0, uint64_t{1000}});
    return static_cast<int>(with_commas(most).size());
  }

  std::vector<TableColumn> columns_with(std::initializer_list<TableColumn> more) const {
    std::vector<TableColumn> columns{{&size_key::size, bytes_width()}, {&size_key::share, 6}};
    if (result_.base) {
      columns = {{&size_key::base, bytes_width()},
                 columns.front(),
                 {&size_key::growth, bytes_width() + 1},
                 {&size_key::percent, 8}};
    }
    columns.insert(columns.end(), more);
    return columns;
  }

  void describe_cells(uint64_t size, uint64_t base) const {
    sink_.string(size_key::size, with_commas(size));
    if (!result_.base) {
      sink_.string(size_key::share, percent_of(size, result_.parts.total()));
      return;
    }
    const uint64_t change = std::max(size, base) - std::min(size, base);
    const char sign = size > base ? '+' : '-';
    sink_.string(size_key::base, with_commas(base));
    sink_.string(size_key::growth, change == 0 ? "0" : sign + with_commas(change));
    if (change != 0 && base == 0) {
      sink_.string(size_key::percent, "new");
    } else if (change != 0) {
      sink_.string(size_key::percent,
                   size / base >= 10 ? with_commas((size + (base / 2)) / base) + 'x' : sign + percent_of(change, base));
    }
  }

  void describe_row(const SizeGroup& group, std::string_view name) const {
    const Sink::Scope row = sink_.item(Layout::line);
    describe_cells(group.now.size, group.base.size);
    for (const auto& [column, count] : {std::pair(&size_key::code, group.now.code),
                                        {&size_key::methods, group.now.methods},
                                        {&size_key::packed, packed_.of(group).value_or(0)},
                                        {&size_key::instances, group.instances}}) {
      sink_.string(*column, count > 0 ? with_commas(count) : "");
    }
    sink_.string(key::name, name);
  }

  void describe_below(const SizeGroup& parent, const std::string& indent) const {
    for (const SizeGroup* group : parent.children) {
      describe_row(*group, concat(indent, group->name));
      sink_.flush_if_large();
      describe_below(*group, indent + "  ");
    }
  }

  Sink& sink_;
  const SizeResult& result_;
  PackedSizes packed_;
};

void describe_leaves(Sink& sink, const SizeResult& result, std::span<const Key> level_keys, const SizeGroup& group,
                     std::vector<std::string_view>& path) {
  for (const SizeGroup* child : group.children) {
    path[group.child_depth] = child->name;
    if (child->children.empty()) {
      const Sink::Scope row = sink.item(Layout::line);
      for (size_t depth = 0; depth < path.size(); ++depth) {
        sink.string(level_keys[depth], path[depth]);
      }
      describe_tally(sink, result, *child);
    }
    sink.flush_if_large();
    describe_leaves(sink, result, level_keys, *child, path);
    path[group.child_depth] = {};
  }
}

} // namespace

void describe_size_totals(Sink& sink, const SizeResult& result) {
  static constexpr Key base_key{"base_file_size", ""};
  static constexpr Key base_packed_key{"base_packed_size", ""};
  static constexpr Key files_key{"files", ""};
  static constexpr Key path_key{"path", ""};
  describe_count(sink, size_key::file_size, result.parts.total());
  if (result.base) {
    describe_count(sink, base_key, result.base->total());
  }
  if (result.has_archive) {
    describe_count(sink, size_key::packed, result.packed_size);
  }
  if (result.has_archive && result.base) {
    describe_count(sink, base_packed_key, result.base_packed_size);
  }
  {
    const Sink::Scope parts = sink.list(size_key::parts);
    for (const Part part : all_parts) {
      const Sink::Scope record = sink.item(Layout::paragraph);
      sink.string(key::name, part_name(part));
      describe_bytes(sink, result, result.parts[part], result.base ? (*result.base)[part] : 0);
    }
  }
  const Sink::Scope files = sink.list(files_key);
  for (const SizeResult::File& file : result.files) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string(path_key, file.path);
    describe_count(sink, size_key::file_size, file.parts.total());
    if (file.packed_size) {
      describe_count(sink, size_key::packed, *file.packed_size);
    }
    const Sink::Scope parts = sink.list(size_key::parts);
    for (const Part part : all_parts) {
      const Sink::Scope pair = sink.item(Layout::line);
      sink.string(key::name, part_name(part));
      describe_count(sink, size_key::size, file.parts[part]);
    }
  }
}

void describe_size_groups(Sink& sink, const SizeResult& result) {
  static constexpr Key by_key{"by", ""};
  {
    const Sink::Scope by = sink.list(by_key);
    for (const Level level : result.tree->levels()) {
      sink.string(Sink::no_key, level_name(level));
    }
  }
  describe_nested(sink, result, result.tree->root());
}

void describe_size_tables(Sink& sink, const SizeResult& result, bool only_groups) {
  const SizeTables tables(sink, result);
  if (!only_groups) {
    const Sink::Scope paragraph = sink.record(Sink::no_key, Layout::paragraph);
    tables.describe_parts();
  }
  if (only_groups || result.files.size() > 1) {
    tables.describe_groups();
  }
}

void describe_retainers(Sink& sink, const SizeResult& result, const Retainers& retainers, Format format) {
  static constexpr Key retained_key{"retained_size", "Retained"};
  static constexpr Key own_key{"size", "Own"};
  static constexpr Key count_key{"retained_methods", "Methods"};
  static constexpr Key kind_key{"kind", ""};
  static constexpr Key list_key{"retainers", ""};
  const auto describe_rows = [&](std::span<const Retainer> ranked, const Key& name_key, std::string_view kind) {
    for (const Retainer& each : ranked) {
      sink.flush_if_large();
      const Sink::Scope row = sink.item(format == Format::json ? Layout::paragraph : Layout::line);
      sink.string(kind_key, kind);
      sink.string(name_key, each.name);
      sink.string(key::assembly, each.assembly);
      for (const auto& [column, count] :
           {std::pair(&retained_key, each.retained_size), {&own_key, each.size}, {&count_key, each.retained_methods}}) {
        format == Format::text ? sink.string(*column, with_commas(count)) : describe_count(sink, *column, count);
      }
      sink.string(size_key::share, percent_of(each.retained_size, result.parts.total()));
    }
  };

  if (format != Format::text) {
    const auto columns = std::to_array<TableColumn>(
        {{&kind_key}, {&key::name}, {&key::assembly}, {&retained_key}, {&own_key}, {&count_key}});
    const Sink::Scope table = sink.table(list_key, columns);
    describe_rows(retainers.methods, key::name, "method");
    describe_rows(retainers.types, key::name, "type");
    return;
  }
  const int width = std::max(static_cast<int>(with_commas(result.parts.total()).size()), 8);
  for (const auto& [ranked, name_key] : {std::pair(&retainers.methods, &key::method), {&retainers.types, &key::type}}) {
    const auto columns = std::to_array<TableColumn>(
        {{&retained_key, width}, {&size_key::share, 6}, {&own_key, width}, {&count_key, 7}, {name_key, 0}});
    const Sink::Scope paragraph = sink.record(Sink::no_key, Layout::paragraph);
    const Sink::Scope table = sink.table(list_key, columns);
    describe_rows(*ranked, *name_key, "");
  }
}

void describe_size_rows(Sink& sink, const SizeResult& result) {
  std::vector<Key> level_keys;
  level_keys.reserve(result.tree->levels().size());
  std::vector<TableColumn> columns;
  for (const Level level : result.tree->levels()) {
    columns.push_back({&level_keys.emplace_back(Key{level_name(level)})});
  }
  columns.push_back({&size_key::size});
  if (result.base) {
    columns.insert(columns.end(), {{&size_key::base}, {&size_key::growth}});
  }
  columns.insert(columns.end(), {{&size_key::code}, {&size_key::methods}});
  const Sink::Scope table = sink.table(size_key::groups, columns);
  std::vector<std::string_view> path(level_keys.size());
  describe_leaves(sink, result, level_keys, result.tree->root(), path);
}

} // namespace r2rscope
