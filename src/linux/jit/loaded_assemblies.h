#pragma once

// The assemblies that a process loaded, which give its methods their names, IL and source lines.

#include "formats/nettrace/runtime_events.h"
#include "linux/jit/inline_tree.h"
#include "model/code_source.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <unordered_map>

namespace r2rscope {

/// Not shared between threads.
class LoadedAssemblies {
public:
  /// `program` is the process's executable, which holds the assemblies if it is a single-file bundle. Throws if the
  /// core library cannot be read: its header is what says which runtime and target this is.
  LoadedAssemblies(const RuntimeEvents& events, const std::filesystem::path& program);

  /// A capture with the modules and no code.
  const CodeSource& image() const { return *image_; }
  /// Starts a capture with the runtime and the modules, numbered as in `image`.
  void write(CaptureWriter& writer) const;

  /// Its module and token. None if its assembly cannot be read.
  std::optional<Method> definition(uint64_t method) const;
  /// With its generic arguments, which go in `types`. Throws if the events do not give them all.
  MemberReference instance(uint64_t method, TypeStore& types) const;
  /// Lasts as long as this object.
  const MethodCalls& calls(uint64_t method);

private:
  struct Module {
    std::string name;
    Guid mvid;
  };

  void add_module(uint64_t handle, const LoadedModule& loaded, OpenOptions& options);
  void write_type(ByteWriter& signature, uint64_t handle, unsigned depth) const;

  const RuntimeEvents& events_;
  CapturedRuntime runtime_;
  std::string release_;
  std::vector<Module> modules_;
  std::unordered_map<uint64_t, ModuleIndex> indices_;
  std::unique_ptr<const CodeSource> image_;
  /// By module, token and variant, since instances share their IL.
  std::map<std::tuple<ModuleIndex, Token, bool>, MethodCalls> calls_;
};

} // namespace r2rscope
