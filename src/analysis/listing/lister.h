#pragma once

#include "analysis/listing/labels.h"
#include "analysis/listing/line_notes.h"
#include "analysis/listing/listing.h"
#include "analysis/listing/source_notes.h"
#include "analysis/listing/variable_notes.h"
#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/method_reader.h"
#include "model/references.h"

#include <memory>
#include <span>
#include <vector>

namespace r2rscope {

class FieldNotes;

/// Makes listings, reusing its buffers and what it has learned of the code. Not shared between threads.
class Lister {
public:
  Lister(const CodeSource& image, const ListingOptions& options);
  Lister(const Lister&) = delete;
  Lister(Lister&&) = delete;
  Lister& operator=(const Lister&) = delete;
  Lister& operator=(Lister&&) = delete;
  ~Lister();

  /// Lasts until the next call. Null, with a diagnostic, if the method's code cannot be found.
  const Listing* list(const Method& method, Diagnostics& diagnostics);

  /// The two halves of `list`, for a caller that may not need the second. The first gives a listing with no lines.
  const Listing* decode(const Method& method, Diagnostics& diagnostics);
  const Listing* annotate();

  /// From now on `body` has its GC and debug info even if the listing does not show them.
  void read_all_tables() { reads_all_tables_ = true; }

  /// Starts another pass, as far as limits::pass_work goes.
  void forget_work() { reader_.forget_work(); }

  /// What the last listing was made from.
  const MethodBody& body() const { return *body_; }
  const Disassembler& code() const { return *code_; }
  References& references() { return *references_; }
  /// Of one of its lines that has a name. Lasts until the next call.
  Reference describe_target(const Line& line, NameDetail detail);

private:
  struct Constant {
    Rva rva{};
    /// 0 if the code only takes its address.
    uint8_t size = 0;
    DataKind kind = DataKind::integer;
  };

  template <class Work> const Listing* attempt(const Work& work);
  void decode_body(const MethodBody& body);
  void list_body(const MethodBody& body);
  void note_inlinees();
  void find_labels();
  void queue_unwind_codes(const Unwind& unwind);
  void find_empty_safepoints();
  void list_function(const Function& function, std::span<const Instruction>& remaining);
  void add_instruction(const Instruction& instruction, const Function& function, bool is_joined);
  void print_target(const Instruction& instruction, Line& line);
  bool name_immediate(const Instruction& instruction, size_t start, std::string_view name, Line& line);
  void name_indirect_call(const Instruction& call, Line& line, Separator& comma);
  void print_label(Mention kind, size_t number, Line& line);
  void add_label(Mention kind, size_t number);
  void print_code_label(Rva rva, Line& line);
  void list_data();
  void list_constant(const Constant& constant, Syntax syntax);
  void list_raw_bytes();
  bool is_inside(Rva rva) const;
  const TargetName* stored_target(Rva instruction) const;

  const CodeSource& image_;
  ListingOptions options_;
  MethodReader reader_;
  std::unique_ptr<References> references_;
  std::unique_ptr<Disassembler> code_;
  Listing listing_;
  SourceNotes source_;
  LineNotes notes_;
  VariableNotes variables_;
  /// Null unless the options ask for fields.
  std::unique_ptr<FieldNotes> fields_;
  bool reads_all_tables_ = false;

  // Of the method in hand.
  Diagnostics* diagnostics_ = nullptr;
  const MethodBody* body_ = nullptr;
  bool has_fields_ = false;
  std::vector<CodeRange> ranges_;
  Labels code_labels_;
  size_t code_labels_passed_ = 0;
  Labels data_labels_;
  std::vector<Constant> constants_;
  std::vector<uint32_t> empty_safepoints_;
  /// Those of the function in hand that are still to be placed, the nearest last.
  std::vector<const UnwindCode*> unwind_codes_;
};

} // namespace r2rscope
