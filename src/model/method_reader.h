#pragma once

#include "base/diagnostics.h"
#include "model/body_decoder.h"
#include "model/code_source.h"
#include "model/method_body.h"
#include "model/name_printer.h"

namespace r2rscope {

/// The optional tables of a method, and the style of its name.
struct MethodParts {
  bool debug = true;
  bool gc = true;
  bool fixups = true;
  MethodStyle name = MethodStyle::declaration;
  /// Without it, a function's `unwind` has only its size.
  bool unwind = true;
  /// They go with `debug`.
  bool variable_names = true;
  NameDetail name_detail = NameDetail::outline;
};

/// Decodes methods, reusing its buffers. Not shared between threads.
class MethodReader {
public:
  explicit MethodReader(const CodeSource& source);

  /// Lasts until the next call. A damaged table is left empty, with a diagnostic that names the method.
  /// Null if not even the method's code can be found.
  const MethodBody* read(const Method& method, MethodParts parts, Diagnostics& diagnostics);

  /// Each of these two lasts until it is called again.
  const Name& name(const Method& method, MethodStyle style, NameDetail detail = NameDetail::outline);
  /// Its whole declaration, with generic parameters in place of the arguments.
  const Name& definition(const Method& method);
  void print_name(Text& out, const Method& method, MethodStyle style);

  /// Counts what a caller made of the last method towards limits::pass_work, past which `read` refuses every method.
  void count_work(uint64_t amount) { work_ += amount; }
  void forget_work() { work_ = 0; }

private:
  template <class Empty, class Fill> void read_part(bool wanted, const Empty& empty, const Fill& fill);
  void read_tables(MethodParts parts);
  void read_compilation(bool with_inlines);
  void read_functions(bool with_unwind);
  void add_function(uint32_t index, bool with_unwind);
  uint64_t size_of_body() const;
  void read_clauses();
  void classify_functions();
  void read_debug_info();
  void name_variables();
  const LocalVariable* named_local(size_t slot, uint32_t native) const;
  void read_gc_info();

  const CodeSource& source_;
  std::unique_ptr<BodyDecoder> decoder_;
  TypeStore types_;
  Name name_;
  Name definition_;
  MethodBody body_;
  Diagnostics problems_;
  uint64_t work_ = 0;
};

} // namespace r2rscope
