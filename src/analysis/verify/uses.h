#pragma once

// The methods and strings that code uses, in a form that is the same whether IL or an import cell names them.
// One method has many tokens, in many modules, so a use is a hash of names.

#include "sources/r2r/image.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

struct Use {
  /// Of a method's type, name and number of parameters, or of a string's characters. 0 if there is no use.
  uint64_t exact = 0;
  /// What a method has in common with all that can override or implement it. 0 for a string.
  uint64_t family = 0;
  /// The last part of the method's name, or the string's UTF-16.
  std::string_view text;
  /// One of the methods that the compiler calls to suspend and resume an async method.
  bool is_async_helper = false;

  bool is_string() const { return exact != 0 && family == 0; }
};

/// A MethodDef, MemberRef or MethodSpec.
Use use_of_method(const Assembly& assembly, Token method);
Use use_of_string(const Assembly& assembly, uint32_t heap_offset);

/// A MethodDef, of the assembly that an image knows by that index.
struct Definition {
  ModuleIndex module{};
  Token token{};

  auto operator<=>(const Definition&) const = default;
};

struct Inlinee {
  Definition inliner;
  Definition method;
  /// In place of `method`, for one from outside the version bubble: the image's copy of its IL.
  Bytes il_copy;
};

/// What the IL of an image's assemblies uses, and what the image says was inlined. Safe to share between threads.
class IlUses {
public:
  IlUses(const CodeSource& image, Diagnostics& diagnostics);

  /// The `exact` of each method and string that the IL names, and the `family` of each virtual call, in order of
  /// value. Empty if the method has no IL.
  const std::vector<uint64_t>& of(Definition method) const;
  /// Those that the inlining tables list.
  std::span<const Inlinee> inlinees_of(Definition inliner) const;
  /// Whether an inlining table would list what was inlined into this module's methods.
  bool lists_inlinees(ModuleIndex module) const;

  using Match = std::pair<uint64_t, Definition>;

  /// The methods whose `exact` or `family` this is, in one assembly or in all those that the image has the code of.
  std::span<const Match> definitions(ModuleIndex module, uint64_t use) const;
  std::span<const Match> definitions_in_components(uint64_t use) const;

private:
  struct OfModule {
    explicit OfModule(const Metadata& metadata);

    Use use_of(const Assembly& assembly, Token method) const;

    /// By MethodDef row, and the last by MemberRef row.
    std::vector<Lazy<std::vector<uint64_t>>> bodies;
    std::vector<Lazy<Use>> definitions;
    std::vector<Lazy<Use>> references;
    Lazy<std::vector<Match>> index;
  };

  const OfModule& of_module(ModuleIndex module, const Assembly& assembly) const;
  std::vector<Match> make_index(std::span<const ModuleIndex> modules) const;
  void read_inlining_tables(const R2rImage& image, Diagnostics& diagnostics);
  void read_inlining(const R2rImage& image, const SectionTable& table, ModuleIndex module);

  const CodeSource& image_;
  std::vector<Lazy<std::unique_ptr<OfModule>>> modules_;
  Lazy<std::vector<Match>> component_index_;
  std::vector<bool> has_table_;
  /// By inliner.
  std::vector<Inlinee> inlinings_;
};

} // namespace r2rscope
