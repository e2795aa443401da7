// The runtime's modules, and the files that they are: its Loader contract.
#pragma once

#include "sources/process/contract.h"
#include "sources/process/module_files.h"

namespace r2rscope {

/// Their handles, in the order of loading.
std::vector<uint64_t> loaded_modules(const Contract& runtime);

/// From its file if that is the build that was loaded, or else from memory. It has only a name if neither will do.
/// Throws if the handle is no module's.
ModuleFile read_loaded_module(const Contract& runtime, uint64_t module, const ModuleFiles& files);

/// The handles of the types that a module defines and that are loaded, and of the generic instances that it keeps.
std::vector<uint64_t> loaded_types_of(const Contract& runtime, uint64_t module);

} // namespace r2rscope
