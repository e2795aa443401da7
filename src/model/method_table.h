#pragma once

// Every precompiled method of an image, from its entry-point tables.

#include "base/diagnostics.h"
#include "formats/metadata/signature.h"
#include "model/function_table.h"
#include "model/modules.h"
#include "sources/r2r/image_header.h"
#include "sources/r2r/imports.h"

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

struct Method {
  /// Its first runtime function.
  uint32_t function = 0;
  ModuleIndex module{};
  Token token{};
  /// Where its signature lies, if it is in the table of instances.
  Rva signature{};
  /// Where its fixup list lies, if it has one.
  Rva fixups{};
  /// It is not the method named, but the stub that resumes that method after an await.
  bool is_resumption_stub = false;
  /// Its signature says that it unboxes or instantiates, or that it is the method's async variant.
  bool is_stub = false;
  bool is_async_variant = false;

  bool operator==(const Method&) const = default;
};

class MethodTable {
public:
  /// The arguments must outlive it.
  MethodTable(const ImageHeader& header, const Modules& modules, const FunctionTable& functions, const Imports& imports,
              Diagnostics& diagnostics);

  /// By address. Several methods can share one body.
  std::span<const Method> all() const { return methods_; }
  /// Those that own a runtime function.
  std::span<const Method> owners_of(uint32_t function) const;
  /// Those whose code follows a method's.
  std::span<const Method> after(const Method& method) const {
    return all().subspan(method.function < functions_.size() ? methods_before_[method.function + 1] : methods_.size());
  }
  /// A method's hot functions end here at the latest: at the next method's.
  uint32_t function_limit(const Method& method) const;

  /// Which method, and which instance of it, an entry stands for. `types` is cleared and takes its types.
  MemberReference reference(const Method& method, TypeStore& types) const;
  /// Reads a method signature of the kind that keys the instance and PGO tables.
  MemberReference read_key(ByteReader& reader, TypeStore& types) const;

private:
  void read_definitions(const Component& component, Diagnostics& diagnostics);
  void read_instances(const Imports& imports, Diagnostics& diagnostics);
  void add(Method method, ByteReader& entry, Rva section);
  void add_resumption_stub(Method method, const Imports& imports);
  void sort_by_function();

  const ImageHeader& header_;
  const FunctionTable& functions_;
  std::optional<ModuleIndex> core_library_;
  std::vector<Method> methods_;
  /// For each function, and one past the last, how many methods start before it.
  std::vector<uint32_t> methods_before_;
};

} // namespace r2rscope
