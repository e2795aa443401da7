#pragma once

// gdb moves a breakpoint to the next line that has code. If its method is not compiled yet, that is in another method.

#include "model/code_source.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

namespace r2rscope {

/// For each line of a source file at which a statement starts, the last such line of the same method.
class MethodEnds {
public:
  /// `path` is escaped, as a companion has it. Any of the source's PDBs may have the file.
  MethodEnds(const CodeSource& source, std::string_view path);

  /// Of the method that has the first statement from this line on.
  std::optional<uint32_t> from(uint32_t line) const;

private:
  void add_methods(const PortablePdb& pdb, uint32_t methods, const Document* document);

  std::map<uint32_t, uint32_t> ends_;
};

} // namespace r2rscope
