#pragma once

#include "base/diagnostics.h"
#include "model/code_map.h"
#include "output/sink.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace r2rscope {

/// The `addresses` member of a document, with one member, and one line of text, for each address that is asked about.
class AddressReport {
public:
  /// `base` is where the image is loaded, or 0 if addresses are RVAs.
  AddressReport(Sink& sink, Format format, const CodeSource& image, uint64_t base, Diagnostics& diagnostics);

  /// `typed` should be a hexadecimal number. If it is not, it still gets an answer, and a diagnostic.
  void add(std::string_view typed);

private:
  std::optional<Rva> rva_of(uint64_t address) const;
  void add_line(uint64_t address, Rva rva, const Stretch* stretch);
  void add_record(Rva rva, const Stretch* stretch);
  void add_refusal(std::string_view typed);
  std::string_view written_name(const Stretch& stretch);

  Sink& sink_;
  Format format_;
  const CodeSource& image_;
  uint64_t base_;
  Diagnostics& diagnostics_;
  CodeMap map_;
  Text line_;
  std::unordered_map<const Method*, std::string> written_names_;
  Sink::Scope list_;
};

} // namespace r2rscope
