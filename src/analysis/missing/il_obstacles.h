#pragma once

// The instructions at which a compiler can give up on a method.

#include "analysis/missing/reason.h"
#include "analysis/missing/unstable_types.h"
#include "formats/metadata/il_body.h"
#include "sources/r2r/image.h"

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

namespace r2rscope {

/// How often what was seen stops the compiler.
enum class Certainty : uint8_t { always, usually, sometimes, seldom };

struct Obstacle {
  Reason reason = Reason::unknown;
  Certainty certainty = Certainty::sometimes;
  /// The MethodDef that has the instruction. It is a callee if the obstacle comes from inlining.
  Token method{};
  IlInstruction instruction;
};

/// crossgen2 skips a method that has no handlers and comes to a `throw` before any branch.
bool only_throws(const IlBody& il);

/// The TypeDef or TypeRef that a type is or instantiates; none for a generic parameter, an array and the like.
std::optional<Token> definition_of(const Assembly& assembly, Token type);

/// For the methods of one assembly. Not shared between threads.
class IlObstacles {
public:
  /// The module's assembly must be at hand.
  IlObstacles(const R2rImage& image, ModuleIndex module, UnstableTypes& unstable);

  /// The first of the most certain. Failing that, one in a method of the assembly that it may have inlined.
  std::optional<Obstacle> find(Token method, const IlBody& il, unsigned depth = 0);

private:
  std::optional<Obstacle> obstacle_at(const IlInstruction* previous, const IlInstruction& instruction);
  std::optional<Obstacle> of_constrained_call(Token type, const IlInstruction& call);
  std::optional<Obstacle> of_call(Token callee);
  std::optional<Obstacle> of_call_site(Token signature);
  std::optional<Obstacle> of_inlinee(Token callee, unsigned depth);
  /// A MethodSpec's method, or else the token itself.
  Token generic_method_of(Token method) const;

  const R2rImage& image_;
  ModuleIndex module_;
  const Assembly& assembly_;
  UnstableTypes& unstable_;
  TypeStore types_;
  std::unordered_map<Token, std::optional<Obstacle>> calls_;
  std::unordered_map<Token, std::optional<Obstacle>> inlinees_;
};

} // namespace r2rscope
