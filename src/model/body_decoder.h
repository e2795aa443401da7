#pragma once

// Where a source keeps each part of a method. The parts are in the same formats in every source.

#include "base/diagnostics.h"
#include "base/interface.h"
#include "model/method_body.h"
#include "model/name_printer.h"

#include <optional>

namespace r2rscope {

/// Not shared between threads. Each call that takes no method is about the body that `start` was last given.
class BodyDecoder : public Interface {
public:
  /// `instance` and `types` take what the name was printed from, if it was printed from anything.
  virtual void read_name(Name& name, const Method& method, MethodStyle style, NameDetail detail,
                         MemberReference& instance, TypeStore& types) = 0;
  /// Its declaration, with generic parameters in place of the arguments. Both of these are given an empty name.
  virtual void read_definition(Name& name, const Method& method) = 0;

  virtual void start(const MethodBody& body) = 0;
  /// From the unwind record of the last of the body's functions so far.
  virtual Bytes unwind_record(const MethodBody& body) const = 0;
  /// The body's first function has its unwind info.
  virtual Bytes gc_blob(const MethodBody& body) const = 0;
  virtual std::optional<Bytes> debug_blob(const MethodBody& body) const = 0;
  virtual Bytes exception_clauses(const MethodBody& body) const = 0;
  /// Appends to the body's texts what the next of its clauses catches, if anything.
  virtual void print_caught_type(MethodBody& body, const ExceptionClause& clause, Diagnostics& diagnostics) = 0;
  virtual void read_source(MethodBody& body) const = 0;
  /// False if it is not known how many there are.
  virtual bool read_argument_names(MethodBody& body) const = 0;

  /// Where the debug info that was just read has other offsets than the code.
  virtual void place_debug_info(MethodBody& /*body*/) {}
  virtual void read_fixups(MethodBody& /*body*/) const {}
  virtual void read_target_names(MethodBody& /*body*/) {}
  virtual void read_inlines(MethodBody& /*body*/) const {}
};

} // namespace r2rscope
