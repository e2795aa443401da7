#pragma once

namespace r2rscope {

/// Loads a shared library from the program's run path, for good, and returns the address of one of its symbols.
/// Throws an Error with the loader's reason.
void* load_plugin_symbol(const char* file, const char* symbol);

} // namespace r2rscope
