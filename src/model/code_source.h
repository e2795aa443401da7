#pragma once

// Where code comes from, as every analysis sees it. sources/ has the implementations.

#include "arch/architecture.h"
#include "base/diagnostics.h"
#include "base/interface.h"
#include "formats/r2r/version.h"
#include "model/file_finder.h"
#include "model/function_table.h"
#include "model/method_table.h"
#include "model/modules.h"
#include "model/name.h"
#include "model/originals.h"
#include "model/tier_choice.h"
#include "os/input_file.h"

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

class BodyDecoder;
class Ledger;
class References;
struct Samples;

struct OpenOptions {
  /// Files and folders in which to look for the assemblies that a source needs.
  std::vector<std::filesystem::path> references;
  PdbOptions pdbs;
  /// Of a capture, the bodies to take. An image has one for each method.
  TierChoice tier;
  /// The single-file bundle that the source is a member of, if any.
  std::shared_ptr<const Bundle> bundle;
  /// For a capture that was just made, the file of each of its modules, so that none need be looked for.
  std::vector<InputFile> assemblies;
};

/// How sources differ in ways that those who read them must allow for.
struct SourceTraits {
  /// For messages, as in "the image has no precompiled methods" and "no precompiled method matches".
  std::string_view has_no_methods;
  std::string_view adjective;
  /// Why a method that ran may be absent, if there is a reason that its assembly does not tell.
  std::string_view absence;
  /// Its code is as it ran: it has tiers, and holds addresses that differ from run to run.
  bool is_of_process = false;
  /// It holds its names and lines, and those of what each instruction refers to. Its assemblies may not be at hand.
  bool stores_names = false;
};

struct ImportThunk {
  /// Up to the end of its jump.
  RvaRange code;
  /// Escaped, and unlike that of any other thunk.
  std::string name;
};

/// How often the training runs entered the IL block at `il`, or left it for the one at `target_il`.
struct ProfileCount {
  uint32_t il = 0;
  std::optional<uint32_t> target_il;
  int64_t count = 0;
};

/// Read-only, and safe to share between threads. Bodies, names and other assemblies are read only when asked for.
class CodeSource : public Interface {
public:
  virtual const SourceTraits& traits() const = 0;
  const InputFile& file() const { return file_; }
  const AddressMap& addresses() const { return addresses_; }
  const Target& target() const { return target_; }
  const Architecture& architecture() const { return *target_.architecture; }
  /// Of the formats of its tables.
  Version version() const { return version_; }
  const Modules& modules() const { return modules_; }
  const FileFinder& finder() const { return finder_; }
  const FunctionTable& functions() const { return *functions_; }
  const MethodTable& methods() const { return *methods_; }
  const Originals& originals() const { return *originals_; }

  /// Each thread makes its own. MethodReader puts a decoder's answers together.
  virtual std::unique_ptr<BodyDecoder> make_decoder() const = 0;
  virtual std::unique_ptr<References> make_references() const = 0;
  /// Says what each byte of the file is for. The ledger's first owners must be the source's methods.
  virtual void claim_bytes(Ledger& ledger, unsigned jobs, Diagnostics& diagnostics) const = 0;
  /// The constants that start where code takes an address; empty if nothing tells where they end.
  virtual Bytes constants_at(Rva rva) const = 0;

  /// Which method, and which instance of it, as far as the source tells. `types` is cleared and takes its types.
  virtual MemberReference instance_of(const Method& method, TypeStore& types) const;
  /// None for precompiled code.
  virtual std::optional<Compilation> compilation_of(const Method& /*method*/) const { return std::nullopt; }
  /// Null unless it is a profile.
  virtual const Samples* samples() const { return nullptr; }
  /// An address of up to 32 bits is an RVA. A source may also know where its code was in a process.
  virtual std::optional<Rva> rva_of(uint64_t address) const;
  /// False for an assembly that the source holds, but that was not asked for.
  virtual bool is_chosen(ModuleIndex /*module*/) const { return true; }
  /// The assemblies whose build the runtime checks before it uses any of the code.
  virtual std::vector<ModuleIndex> required_builds() const { return {}; }
  /// By address. No two overlap, and none overlaps a function.
  virtual std::vector<ImportThunk> thunks(Diagnostics& /*diagnostics*/) const { return {}; }
  virtual std::vector<ProfileCount> profile_of(const Method& /*method*/) const { return {}; }
  /// Gives the numbered name of each inlinee that is known without its place. A body has those whose places are known.
  virtual void visit_unplaced_inlinees(const Method& /*method*/, Diagnostics& /*diagnostics*/,
                                       const std::function<void(const Name&)>& /*visit*/) const {}

protected:
  /// The target must have an architecture. A source's constructor goes on to call the two below, in order.
  CodeSource(InputFile file, AddressMap addresses, const Target& target, Version version, ModuleList modules,
             const OpenOptions& options);
  void hold_functions(std::unique_ptr<const FunctionTable> functions) { functions_ = std::move(functions); }
  void hold_methods(std::vector<Method> methods, IlFileReader read_il_file, const PdbOptions& pdbs,
                    Diagnostics& diagnostics);

private:
  InputFile file_;
  AddressMap addresses_;
  Target target_;
  Version version_;
  FileFinder finder_;
  Modules modules_;
  std::unique_ptr<const FunctionTable> functions_;
  std::unique_ptr<MethodTable> methods_;
  std::unique_ptr<const Originals> originals_;
};

} // namespace r2rscope
