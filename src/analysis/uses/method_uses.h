#pragma once

// What each method of an image asks the runtime for. The compiler followed the same requests to find what to compile
// (crossgen2's TypeFixupSignature.cs, AllMethodsOnTypeNode.cs and DelayLoadMethodImport.cs).

#include "analysis/uses/instance_keys.h"
#include "sources/r2r/image.h"

namespace r2rscope {

enum class UseKind : uint8_t {
  /// Also taking its address or its handle.
  call,
  delegate,
  /// Of the method or of one that it overrides.
  virtual_call,
  /// Of its declaring type, all of whose methods are then compiled.
  type,
  /// Of a type that inherits the method.
  heir,
};

struct CellUse {
  InstanceKey key{};
  UseKind kind = UseKind::call;
  /// The assembly that defines a method, where the cell tells.
  std::optional<ModuleIndex> module;

  auto operator<=>(const CellUse&) const = default;
};

struct MethodUses {
  /// Zero if the method's signature is damaged.
  MethodKeys keys;
  /// Tells a method from its stubs and its async variant.
  InstanceKey entry{};
  /// For a stub: the entry of the method that it is there for.
  std::optional<InstanceKey> serves;
  bool has_generic_owner = false;
  bool is_generic = false;
  bool is_virtual = false;
  std::vector<CellUse> uses;
};

/// One for each of the image's methods.
std::vector<MethodUses> read_method_uses(const R2rImage& image, unsigned jobs, Diagnostics& diagnostics);

} // namespace r2rscope
