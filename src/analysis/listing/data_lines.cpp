#include "analysis/listing/data_lines.h"

#include <algorithm>
#include <array>
#include <bit>

namespace r2rscope {

Line& add_value_line(Listing& listing, Rva rva, Bytes value, DataKind kind, Syntax syntax) {
  constexpr std::array<std::string_view, 4> intel{"db", "dw", "dd", "dq"};
  constexpr std::array<std::string_view, 4> att{".byte", ".short", ".long", ".quad"};
  const std::string_view directive =
      (syntax == Syntax::att ? att : intel).at(static_cast<size_t>(std::countr_zero(value.size())));
  uint64_t bits = 0;
  std::memcpy(&bits, value.data(), value.size());
  listing.note(LineKind::data, directive, ' ', Hex{bits, static_cast<unsigned>(value.size() * 2)});
  Line& line = listing.lines.back();
  line.rva = rva;
  line.bytes = value.data();
  line.size = static_cast<uint8_t>(value.size());
  line.mnemonic_size = static_cast<uint8_t>(directive.size());
  const size_t comment = listing.text.size();
  if (kind == DataKind::float32 && value.size() == sizeof(float)) {
    listing.text << value.read<float>(0);
  } else if (kind == DataKind::float64 && value.size() == sizeof(double)) {
    listing.text << value.read<double>(0);
  }
  line.comment = listing.text.since(comment);
  return line;
}

void add_constant_lines(Listing& listing, Rva rva, Bytes constant, DataKind kind, Syntax syntax) {
  for (uint32_t offset = 0; offset < constant.size();) {
    listing.check_size();
    const size_t size = std::bit_floor(std::min(constant.size() - offset, sizeof(uint64_t)));
    offset += add_value_line(listing, rva + offset, constant.slice(offset, size), kind, syntax).size;
  }
}

void add_unsized_data_line(Listing& listing, Rva rva, Bytes rest, Syntax syntax) {
  Line& line = add_value_line(listing, rva, rest.slice(0, std::bit_floor(std::min(rest.size(), sizeof(uint64_t)))),
                              DataKind::integer, syntax);
  const size_t comment = listing.text.size();
  listing.text << "the start of data of unknown size";
  line.comment = listing.text.since(comment);
}

void add_raw_lines(Listing& listing, std::string_view title, Bytes bytes) {
  constexpr size_t row = 32;
  for (size_t offset = 0; offset < bytes.size(); offset += row) {
    listing.note(LineKind::raw, title, " +", HexDigits{offset, 4}, ": ", HexBytes{bytes.clip(offset, row).span()});
  }
}

} // namespace r2rscope
