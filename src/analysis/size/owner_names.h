#pragma once

#include "analysis/size/level.h"
#include "model/method_reader.h"
#include "model/name_printer.h"
#include "model/short_name.h"
#include "sources/input/file_sizes.h"

#include <optional>
#include <string_view>

namespace r2rscope {

/// Names the groups that a method's bytes fall in. A name in brackets is ours, and not the program's. Not shared
/// between threads.
class OwnerNames {
public:
  /// The file has owners, and outlives this.
  explicit OwnerNames(const FileSizes& file);

  /// It must be a method, and last until the next call.
  void select(const SizeOwner& owner);
  /// For `name_space` and the levels after it. Prints nothing for the instance of a method that is not generic.
  void print(Text& out, Level level);
  /// The parts of what `print` gave, which was that long. None unless it is a type or a method.
  ShortName short_name(Level level, size_t printed);

private:
  enum class Generic : uint8_t { none, type, method };

  void select_declaring_type();
  std::string_view owner_in(const Name* stored) const;
  Generic generic_kind() const;
  void print_namespace(Text& out) const;
  void print_type(Text& out);
  void print_written_type(Text& out);
  void print_method(Text& out);
  void print_method_definition(Text& out);
  void print_instance(Text& out);
  const TypeNode* type_instance() const;
  const Name& definition_name();

  const FileSizes& file_;
  NamePrinter printer_;
  std::optional<MethodReader> reader_;
  TypeStore types_;
  /// Of the method in hand; empty until it is asked for.
  Name definition_;

  // Of the method in hand.
  const SizeOwner* owner_ = nullptr;
  MemberReference reference_;
  /// The type that declares it, without arguments. The assembly is null if it is missing.
  const Assembly* assembly_ = nullptr;
  ModuleIndex module_{};
  Token type_{};
  /// Null unless the names are stored with the code.
  const Name* stored_ = nullptr;
  const Name* stored_definition_ = nullptr;
};

} // namespace r2rscope
