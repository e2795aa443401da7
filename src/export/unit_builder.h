#pragma once

#include "export/context.h"
#include "export/inlines.h"
#include "export/lines.h"
#include "export/variables.h"
#include "model/code_map.h"
#include "model/method_reader.h"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace r2rscope {

/// Describes code as one compilation unit after another: a symbol, an entry and a line sequence for each stretch, and
/// frame rules for each runtime function. Not shared between threads.
class UnitBuilder {
public:
  explicit UnitBuilder(const ExportContext& context);

  /// `methods` is a run of the image's. Each of these fills an `output` that is empty.
  void of_methods(std::span<const Method> methods, UnitOutput& output, Diagnostics& diagnostics);
  /// With the names of the import cells, if they are wanted.
  void of_thunks(UnitOutput& output, Diagnostics& diagnostics);
  /// For runtime functions that no method owns.
  void of_functions(std::span<const uint32_t> indices, UnitOutput& output, Diagnostics& diagnostics);

private:
  void add_method(const Method& method, const MethodBody& body, Diagnostics& diagnostics);
  /// Opens the unit if this is its first stretch. `entry_name` is a method's, without its parameters.
  dwarf::Die add_stretch(const Stretch& stretch, std::string_view entry_name = {});
  void add_cells();
  void add_frame(const MethodBody& body, const Function& function);
  void add_frame(const FrameSource& function);
  void add_built_frame(RvaRange code);
  void add_lines(const Stretch& stretch, const MethodBody& body, dwarf::Die function);
  void finish();

  const ExportContext& context_;
  MethodReader reader_;
  FrameBuilder frame_;
  Variables variables_;
  Lines lines_;
  InlinedCalls inlined_calls_;

  std::optional<IlListing::Printer> listing_;

  std::vector<Stretch> stretches_;
  std::vector<CodePosition> positions_;

  // Of the open unit.
  UnitOutput* output_ = nullptr;
  std::unique_ptr<dwarf::Unit> unit_;
  std::optional<dwarf::FrameTable> frames_;
  std::vector<dwarf::Range> ranges_;
};

} // namespace r2rscope
