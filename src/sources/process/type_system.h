// What the runtime's handles stand for, in terms that outlast the process: tokens, and signatures as ReadyToRun writes
// them, so that names come out as those of images do.
#pragma once

#include "base/writers.h"
#include "formats/metadata/signature.h"
#include "formats/nettrace/runtime_events.h"
#include "sources/process/module_files.h"

#include <set>

namespace r2rscope {

struct MethodIdentity {
  ModuleIndex module{};
  /// Unset for a stub or a dynamic method.
  Token token{};
  bool is_async_variant = false;
  /// As a capture stores it. Empty unless the method or its type is generic.
  std::vector<uint8_t> instance;
  /// For a method whose assembly does not name it: `Type.Method`, and its signature. That is a MethodDefSig if it
  /// could be read, and otherwise the runtime's own text.
  std::string name;
  std::vector<uint8_t> signature;
  std::string reported_signature;

  auto operator<=>(const MethodIdentity&) const = default;
};

/// Each call throws if a handle is not of that kind. Not shared between threads.
class TypeSystem : public Interface {
public:
  explicit TypeSystem(const AddressSpace& process) : modules_(process) {}

  const ModuleFiles& modules() const { return modules_; }
  /// Otherwise a module is added only once something of it is asked for.
  virtual void add_all_modules() = 0;

  /// Lasts as long as this object. Equal identities are one object.
  const MethodIdentity& identify_method(uint64_t method);
  /// The same for the method that `type` has for one of its generic definition.
  const MethodIdentity& identify_method(uint64_t method, uint64_t type);
  const MethodIdentity& keep(MethodIdentity identity) { return *identities_.insert(std::move(identity)).first; }
  void write_type(ByteWriter& signature, uint64_t type, unsigned depth = 0);

  virtual LoadedType type(uint64_t handle) = 0;
  virtual LoadedMethod method(uint64_t handle) = 0;
  virtual ModuleIndex module(uint64_t handle) = 0;

protected:
  ModuleIndex add_module(ModuleFile module) { return modules_.add(std::move(module)); }

private:
  /// For a method that has no token.
  virtual MethodIdentity identify_dynamic_method(uint64_t method) = 0;

  ModuleFiles modules_;
  std::set<MethodIdentity> identities_;
};

/// `types` has the owner, if there is one, and then the method's own arguments.
std::vector<uint8_t> stored_instance(bool has_owner, size_t argument_count, const ByteWriter& types);

/// The longest form of ECMA-335 II.23.2, which holds any value.
inline void write_wide_compressed(ByteWriter& out, uint32_t value) { out.big_endian(0xc000'0000 | value, 4); }

} // namespace r2rscope
