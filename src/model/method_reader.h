#pragma once

#include "base/diagnostics.h"
#include "formats/capture/capture.h"
#include "model/method_body.h"
#include "model/name_printer.h"
#include "sources/r2r/image.h"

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
};

/// Decodes methods, reusing its buffers. Not shared between threads.
class MethodReader {
public:
  explicit MethodReader(const Image& image);

  /// Lasts until the next call. A damaged table is left empty, with a diagnostic that names the method.
  /// Null if not even the method's code can be found.
  const MethodBody* read(const Method& method, MethodParts parts, Diagnostics& diagnostics);

  void print_name(Text& out, const Method& method, MethodStyle style);

  /// Counts what a caller made of the last method towards limits::pass_work, past which `read` refuses every method.
  void count_work(uint64_t amount) { work_ += amount; }
  void forget_work() { work_ = 0; }

private:
  void print_name(Text& out, const Method& method, MethodStyle style, MemberReference& reference, TypeStore& types);
  void prefetch_after(const Method& method) const;
  void read_functions(const Method& method, bool with_unwind);
  void add_function(uint32_t index, bool with_unwind);
  uint64_t size_of_body() const;
  void check_texts() const;
  void read_clauses();
  void classify_functions();
  void read_debug_info(const Method& method);
  template <class... Parts> TextSpan keep(const Parts&... parts);
  bool name_arguments(const Method& method);
  void name_variables(const Method& method);
  const LocalVariable* named_local(size_t slot, uint32_t native) const;
  void read_gc_info();
  void read_fixups(const Method& method);
  Bytes gc_blob() const;
  std::optional<Bytes> debug_blob(const Method& method) const;

  TextSpan keep_text(TextId id);
  void read_captured_source(const CapturedMethod& method, MethodSource& source) const;
  bool read_captured_arguments(const Method& method);
  void read_inlines();
  void read_target_names();

  const Image& image_;
  NamePrinter names_;
  TypeStore types_;
  MethodBody body_;
  /// The method in hand, if the image is a capture.
  const CapturedBody* captured_ = nullptr;
  Diagnostics problems_;
  uint64_t work_ = 0;
};

} // namespace r2rscope
