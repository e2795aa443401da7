#pragma once

// Why each method of an image was compiled. The first nodes are the image's methods, in their order. The rest stand
// between them: a generic type that is used, a generic virtual method that is called, and the two together.

#include "analysis/uses/method_uses.h"

namespace r2rscope {

/// Why a method would be compiled even if nothing used it.
enum class RootKind : uint8_t {
  none,
  /// The compiler tries each method that is not generic, and each generic one over `__Canon`.
  own_right,
  /// Nothing that is compiled was found to use it: a profile can ask for any instance.
  unexplained,
};

class UseGraph {
public:
  static constexpr uint32_t no_node = UINT32_MAX;

  struct Edge {
    uint32_t node = no_node;
    UseKind kind = UseKind::call;
  };

  struct Node {
    std::vector<Edge> users;
    std::vector<uint32_t> used;
    /// The last step of its shortest chain. None for a root, and for a node that nothing reaches.
    Edge cause;
    RootKind root = RootKind::none;
    /// It is there only if all its users are, and not any one.
    bool needs_all = false;
    bool is_reached = false;
  };

  /// The same for all the instances of a method, and for all the methods of a type.
  struct Definitions {
    InstanceKey method{};
    InstanceKey type{};
  };

  UseGraph(const R2rImage& image, unsigned jobs, Diagnostics& diagnostics);

  std::span<const Node> nodes() const { return nodes_; }
  /// One for each method.
  std::span<const Definitions> definitions() const { return definitions_; }

  /// From a root to the method, each with the way that the one before it uses it.
  std::vector<Edge> chain_to(uint32_t method) const;
  /// The methods that call this one or make a delegate of it, each once.
  std::vector<Edge> callers_of(uint32_t method) const;

private:
  class Builder;

  /// The method before this one in its shortest chain. No node for a root.
  Edge cause_of(uint32_t method) const;
  void reach_from(std::span<const uint32_t> roots);

  std::vector<Node> nodes_;
  std::vector<Definitions> definitions_;
};

/// Their stable names, as they appear in JSON.
std::string_view use_code(UseKind kind);
std::string_view root_code(RootKind kind);
/// Between a user's name and that of the method used: "calls".
std::string_view use_phrase(UseKind kind);
std::string_view root_phrase(RootKind kind);

} // namespace r2rscope
