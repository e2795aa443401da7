#pragma once

// Joins what the runtime compiled with the images that it had loaded. The order of its look-ups is in the runtime's
// readytoruninfo.cpp, and what an image may hold in crossgen2's ReadyToRunCompilationModuleGroupBase.cs.

#include "analysis/startup/cause.h"
#include "analysis/startup/loaded_images.h"
#include "analysis/startup/startup_facts.h"
#include "sources/process/identity_printer.h"

#include <optional>
#include <string>

namespace r2rscope {

/// Not shared between threads.
class CauseFinder {
public:
  /// The arguments must outlive it.
  CauseFinder(const ModuleFiles& files, const AddressSpace& process, const StartupFacts& facts)
      : files_(files), facts_(facts), images_(files, process, facts.places), names_(files) {}

  /// For the first body of a method that is in metadata. `loaded` is its module.
  FoundCause explain(const MethodIdentity& method, const LoadedModule& loaded, const TimedCompilation& compilation);

private:
  std::string why_refused(const AssemblyCode& home, const LoadedModule& loaded);
  /// Those of its switches that match, as ` (NAME=value, ...)`.
  std::string switches(const char* pattern) const;
  FoundCause explain_rejected(const MethodIdentity& method);
  FoundCause explain_instance(const MethodIdentity& method, const AssemblyCode& home);
  std::optional<std::string> foreign_argument(const MethodIdentity& method, const AssemblyCode& home);
  std::optional<std::string> constrained_primitive(const MethodIdentity& method, Token owner, TypeList arguments);

  const ModuleFiles& files_;
  const StartupFacts& facts_;
  LoadedImages images_;
  IdentityPrinter names_;
  TypeStore types_;
};

} // namespace r2rscope
