#pragma once

// Bytes of any number of files, in nested groups. Groups of one name are one group, which is how a build is compared
// with its base. The children of a group add up to it exactly.

#include "analysis/size/level.h"
#include "model/short_name.h"
#include "sources/input/file_sizes.h"

#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace r2rscope {

struct SizeTally {
  uint64_t size = 0;
  /// Those of the bytes that are native code.
  uint64_t code = 0;
  /// Compiled methods that have bytes in the group.
  uint64_t methods = 0;

  SizeTally& operator+=(const SizeTally& more) {
    size += more.size;
    code += more.code;
    methods += more.methods;
    return *this;
  }
};

struct SizeGroup {
  /// Escaped.
  std::string_view name;
  /// Of a type or a method, if the tree keeps them.
  const ShortName* short_name = nullptr;
  SizeTally now;
  SizeTally base;
  std::vector<SizeGroup*> children;
  /// The level of its children, if it has any. One that would say nothing is skipped.
  uint8_t child_depth = 0;
  /// For `Level::generic`: those of its children that have code, before any were left out.
  uint32_t instances = 0;
  /// For `Level::method`: the compiled methods of that name, numbered through all files that are not of the base.
  std::vector<uint32_t> compiled;

  int64_t growth() const { return static_cast<int64_t>(now.size - base.size); }
  /// The least comes first.
  auto rank(bool by_growth) const {
    return std::tuple(by_growth ? -std::abs(growth()) : 0, -static_cast<int64_t>(now.size), name);
  }
};

class SizeTree {
public:
  SizeTree(std::vector<Level> levels, bool keeps_short_names);

  std::span<const Level> levels() const { return levels_; }
  const SizeGroup& root() const { return groups_.front(); }

  /// `name` is the file's at `Level::file`, and need not be escaped.
  void add(const FileSizes& file, std::string_view name, bool is_base, unsigned jobs, Diagnostics& diagnostics);

  struct Order {
    /// By growth, whether up or down, and not by size.
    bool by_growth = false;
    /// Of the root's children and of any other group's, these many stay, and one group stands for the rest.
    size_t top = SIZE_MAX;
    size_t nested_top = SIZE_MAX;
    /// It also stands for those that have not grown or shrunk.
    bool only_changes = false;
  };

  /// Puts the largest first. Nothing is added afterwards.
  void sort(const Order& order);

private:
  struct ChildKey {
    const SizeGroup* parent = nullptr;
    std::string_view name;

    bool operator==(const ChildKey&) const = default;
  };

  struct ChildHash {
    size_t operator()(const ChildKey& key) const {
      return std::hash<std::string_view>()(key.name) + std::hash<const SizeGroup*>()(key.parent);
    }
  };

  /// Bytes with one name at each level but `part`.
  struct Entry {
    std::span<const std::string_view> names;
    const PartSizes* sizes = nullptr;
    bool is_method = false;
    std::optional<uint32_t> compiled;
    bool is_base = false;
    /// One for each name, or none.
    std::span<const ShortName> short_names;
  };

  void add_owners(const FileSizes& file, std::span<const std::string_view> file_names, bool is_base, unsigned jobs,
                  Diagnostics& diagnostics);
  void descend(const Entry& entry, SizeGroup& group, size_t depth, std::optional<Part> part);
  SizeGroup& child(SizeGroup& parent, size_t depth, std::string_view name);
  SizeGroup& new_group(std::string_view name);
  void sort_below(SizeGroup& group, const Order& order, size_t top);

  std::vector<Level> levels_;
  bool keeps_short_names_;
  std::deque<ShortName> short_names_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::deque<SizeGroup> groups_{&memory_};
  std::pmr::unordered_map<ChildKey, SizeGroup*, ChildHash> children_{&memory_};
  uint32_t compiled_count_ = 0;
};

} // namespace r2rscope
