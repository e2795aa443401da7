#pragma once

// A method's parameters and locals as entries, with their location lists.

#include "base/key_index.h"
#include "export/context.h"
#include "export/types.h"
#include "formats/dwarf/unit.h"
#include "model/code_map.h"
#include "model/method_body.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

/// Not shared between threads.
class Variables {
public:
  explicit Variables(const ExportContext& context);

  void start_unit(dwarf::Unit& unit);
  /// `frame` has just described the method's first function. The body must last while the method is described.
  void start_method(const Method& method, const MethodBody& body, const FrameBuilder& frame);
  /// Adds the parameters, and the locals that live in one of the method's stretches, to its entry.
  void describe(const Stretch& stretch, dwarf::Die function);

private:
  struct Declaration {
    TextSpan name;
    dwarf::Die type{};
  };

  /// One place of one variable, over offsets in the method.
  struct Life {
    uint32_t declaration = 0;
    uint32_t start = 0;
    uint32_t end = 0;
    /// In the debug info.
    uint32_t variable = 0;
  };

  void declare_parameters(const Method& method, const Assembly& assembly);
  uint32_t declare_local(std::string_view name, dwarf::Die type);
  void add_lives(Types locals);
  void add_locations(dwarf::Die entry, std::span<const Life> lives, const Stretch& stretch);
  bool encode_location(const Variable& variable);
  bool encode_stack_slot(Register base, const Variable& variable);

  const ExportContext& context_;
  TypeEntries types_;
  dwarf::Expression frame_base_;
  dwarf::Expression location_;
  dwarf::Unit* unit_ = nullptr;

  const MethodBody* body_ = nullptr;
  BodyFrame frame_;

  TypeStore own_types_;
  TypeStore instance_types_;
  Text names_;
  /// The parameters come first.
  std::vector<Declaration> declarations_;
  uint32_t parameter_count_ = 0;
  /// Its type, if it is a primitive, a pointer or a plain reference.
  std::optional<dwarf::Die> result_;
  /// By declaration, then by start.
  std::vector<Life> lives_;
  KeyIndex locals_by_name_;
  std::vector<const TypeNode*> local_types_;
};

} // namespace r2rscope
