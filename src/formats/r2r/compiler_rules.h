#pragma once

// How the compiler of each release chose the methods to compile, and laid types out. The format does not depend on it.

#include "formats/r2r/version.h"

namespace r2rscope {

struct CompilerRules {
  /// The private methods of a trimmable assembly are compiled only if compiled code calls them.
  bool leaves_out_uncalled_methods = false;
  /// It compiles methods that take a vector or a 128-bit integer, and shared generic code that calls a static virtual
  /// method or has to initialize its type.
  bool has_fewer_obstacles = false;
  /// Each method that returns a task has a second body, which runtime-async code calls when it awaits the method.
  bool has_async_variants = false;
  /// Fields lie where they do today. Earlier releases aligned and ordered them by other rules.
  bool has_known_layout = false;
  /// Each type has its own blocks of static fields, where each assembly had.
  bool has_statics_by_type = false;
};

inline CompilerRules compiler_rules_of(Version version) {
  return {.leaves_out_uncalled_methods = version >= Version{9, 0},
          .has_fewer_obstacles = version >= Version{17, 0},
          .has_async_variants = version >= Version{17, 0},
          .has_known_layout = version >= Version{9, 0},
          .has_statics_by_type = version >= Version{10, 0}};
}

} // namespace r2rscope
