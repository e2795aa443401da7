#pragma once

#include "sources/process/process_code.h"
#include "sources/process/type_system.h"

#include <map>

namespace r2rscope {

/// What an address is the address of.
struct Referent {
  /// Escaped. Empty if nothing is known.
  std::string name;
  ReferentKind kind = ReferentKind::identified;
  /// The JIT's name for it if it is a helper, or its symbol.
  std::string_view helper;
  /// The name is that of what lies there, so the address itself takes an ampersand.
  bool is_variable = false;
};

/// One compilation of a method, copied from a process.
struct CollectedBody {
  uint64_t address = 0;
  /// The runtime's, for the method.
  uint64_t handle = 0;
  const MethodIdentity* method = nullptr;
  /// In the JIT's words.
  std::string_view tier;
  /// Otherwise its addresses are its own for as long as the process runs.
  bool may_be_unloaded = false;
  ProcessCode code;
  /// One for each node of the code's inline tree.
  std::vector<const MethodIdentity*> inlinees;
  /// By native offset: the callees of calls and jumps, and what other instructions refer to.
  std::map<uint32_t, std::string> callees;
  std::map<uint32_t, Referent> referents;

  bool contains(uint64_t instruction) const { return instruction - address < code.code.size(); }
  bool is_dynamic() const { return row_of(method->token) == 0; }
};

} // namespace r2rscope
