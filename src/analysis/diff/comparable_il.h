#pragma once

// A method without native code is compared by its IL, with names for tokens and labels for offsets.

#include "analysis/diff/comparable_line.h"
#include "analysis/listing/listing.h"
#include "model/il_printer.h"
#include "model/method_reader.h"

#include <vector>

namespace r2rscope {

/// Not shared between threads.
class ComparableIl {
public:
  explicit ComparableIl(const CodeSource& image)
      : image_(image), names_(image), printer_(image.modules(), NameDetail::numbered) {}

  /// Fills `lines`. The listing lasts until the next call. Null, with a diagnostic, if the method cannot be read.
  const Listing* read(const Method& method, std::vector<ComparableLine>& lines, Diagnostics& diagnostics);

private:
  void read_method(const Method& method);
  void add_locals(const IlBody& body, ModuleIndex module);
  void find_labels(const IlBody& body);
  void add_clause(const ExceptionClause& clause);
  void add_instruction(const IlInstruction& instruction);
  /// Returns its name if that has ordinals.
  const Name* add_token(Token token);
  /// These end a line whose text began at `start`.
  ComparableLine& end_line(LineKind kind, size_t start);
  void end_with_label(LineKind kind, size_t start, uint32_t offset);

  const CodeSource& image_;
  MethodReader names_;
  IlPrinter printer_;
  TypeStore types_;
  Name local_type_;
  Text scratch_;
  /// Any number of methods can share one body.
  uint64_t work_ = 0;

  // Of the method in hand.
  const Metadata* metadata_ = nullptr;
  Text name_;
  Listing listing_;
  std::vector<ComparableLine>* lines_ = nullptr;
  std::vector<IlInstruction> instructions_;
  /// The offsets that have labels, in order.
  std::vector<uint32_t> labels_;
};

} // namespace r2rscope
