#pragma once

// Tells whether two references mean the same compiled code, however their tokens spell it. Types count by name, and a
// reference type among generic arguments as `__Canon`, since all such instances share their code.

#include "formats/metadata/assembly.h"
#include "formats/metadata/signature.h"

#include <unordered_map>
#include <utility>
#include <vector>

namespace r2rscope {

/// A hash.
enum class InstanceKey : uint64_t {};

/// What the generic parameters of a type and of its method stand for.
struct GenericScope {
  std::vector<InstanceKey> of_type;
  std::vector<InstanceKey> of_method;
};

struct MethodKeys {
  InstanceKey instance{};
  /// The same for all instances of the method, and for all those of its type.
  InstanceKey definition{};
  InstanceKey owner_definition{};
  /// Its declaring type with its arguments.
  InstanceKey owner{};
  /// Shared by a virtual method and its overrides, and by any that only look like them.
  InstanceKey slot{};
  GenericScope arguments;
  /// Each of its arguments is `__Canon`, or it has none.
  bool is_canonical = true;
};

/// Not shared between threads. What a missing assembly names counts by its token.
class InstanceKeys {
public:
  explicit InstanceKeys(const AssemblySet& assemblies) : assemblies_(assemblies) {}

  MethodKeys method(const MemberReference& method, const TypeStore& types, const GenericScope& scope = {});
  InstanceKey type(const TypeNode& type, const GenericScope& scope);
  /// Of a generic instance; none for any other type.
  std::vector<InstanceKey> arguments_of(const TypeNode& type, const GenericScope& scope);

  /// Whether any key since the last call depended on the scope.
  bool take_used_scope() { return std::exchange(used_scope_, false); }

private:
  struct Member {
    uint64_t signature = 0;
    uint64_t slot = 0;
  };

  uint64_t named_type(ModuleIndex module, Token type);
  Member member(ModuleIndex module, Token method);
  uint64_t exact(const TypeNode& type);
  InstanceKey argument(const TypeNode& type, const GenericScope& scope);
  std::vector<InstanceKey> arguments(TypeList types, const GenericScope& scope);

  const AssemblySet& assemblies_;
  /// These two are by module and token.
  std::unordered_map<uint64_t, uint64_t> names_;
  std::unordered_map<uint64_t, Member> members_;
  TypeStore signature_types_;
  TypeStore owner_types_;
  bool used_scope_ = false;
};

} // namespace r2rscope
