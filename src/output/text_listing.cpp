#include "output/text_listing.h"

#include <algorithm>

namespace r2rscope {
namespace {

constexpr size_t bytes_width = 20;
constexpr size_t mnemonic_width = 5;
constexpr size_t instruction_width = 32;
constexpr size_t il_indent = 7;

namespace ansi {
constexpr std::string_view plain = "\x1b[0m";
constexpr std::string_view bold = "\x1b[1m";
constexpr std::string_view dim = "\x1b[2m";
constexpr std::string_view red = "\x1b[31m";
constexpr std::string_view green = "\x1b[32m";
constexpr std::string_view yellow = "\x1b[33m";
constexpr std::string_view blue = "\x1b[34m";
constexpr std::string_view magenta = "\x1b[35m";
constexpr std::string_view cyan = "\x1b[36m";
} // namespace ansi

std::string_view color_of(LineKind kind) {
  switch (kind) {
  case LineKind::label:
  case LineKind::function: return ansi::bold;
  case LineKind::inlinee:
  case LineKind::position: return ansi::yellow;
  case LineKind::gc: return ansi::magenta;
  case LineKind::region: return ansi::red;
  case LineKind::variables: return ansi::green;
  case LineKind::il: return ansi::cyan;
  case LineKind::source: return ansi::plain;
  default: return ansi::dim;
  }
}

/// Colour is a template argument to keep its tests out of the plain listing's inner loop.
template <bool colored> class ListingPrinter {
public:
  ListingPrinter(Text& out, const Listing& listing, const SinkOptions& options)
      : out_(out), listing_(listing), options_(options) {}

  void print(std::string_view member) {
    const bool is_dasm = options_.format == Format::dasm;
    is_dasm ? print_dasm_title("; Assembly listing") : print_title(member);
    for (const Line& line : listing_.lines) {
      line.has_bytes() ? print_instruction(line) : print_note(line);
      out_ << '\n';
    }
    if (is_dasm) {
      print_dasm_title(concat("; Total bytes of code ", listing_.size, ", prolog size ", listing_.prolog_size,
                              ", instruction count ",
                              std::ranges::count(listing_.lines, LineKind::instruction, &Line::kind)));
    }
    out_ << '\n';
  }

private:
  /// jit-analyze pairs methods by all that follows `for method`.
  void print_dasm_title(std::string_view start) {
    out_ << start << " for method " << listing_.name << " (" << (listing_.tier.empty() ? "ReadyToRun" : listing_.tier)
         << ")\n";
  }

  void print_title(std::string_view member) {
    paint(ansi::bold);
    out_ << "; " << listing_.name;
    paint(ansi::plain);
    out_ << "    " << listing_.tier << (listing_.tier.empty() ? "" : ", ");
    if (!options_.naked) {
      out_ << "token " << listing_.token << ", rva " << listing_.rva << ", ";
    }
    out_ << listing_.size << (listing_.size == 1 ? " byte" : " bytes") << (member.empty() ? "" : ", in ") << member
         << '\n';
  }

  void paint(std::string_view color) {
    if constexpr (colored) {
      out_ << color;
    }
  }

  void print_note(const Line& line) {
    paint(color_of(line.kind));
    if (line.kind == LineKind::label) {
      out_.append(listing_.text, line.text);
      out_ << ':';
    } else {
      out_ << "; ";
      if (line.kind == LineKind::il) {
        out_.spaces(il_indent);
      }
      out_.append(listing_.text, line.text);
    }
    paint(ansi::plain);
  }

  void print_instruction(const Line& line) {
    print_margin(line);
    size_t width = line.text.size;
    paint(ansi::blue);
    out_.append(listing_.text, {line.text.offset, line.mnemonic_size});
    paint(ansi::plain);
    if (width > line.mnemonic_size) {
      const size_t padding = mnemonic_width - std::min<size_t>(line.mnemonic_size, mnemonic_width);
      out_.spaces(padding);
      width += padding;
      print_with_name({line.text.offset + line.mnemonic_size, line.text.size - line.mnemonic_size}, line.name,
                      ansi::plain);
    }
    if (line.comment.size > 0) {
      out_.spaces(instruction_width - std::min(width, instruction_width));
      paint(ansi::green);
      out_ << "  ; ";
      print_with_name(line.comment, line.name, ansi::green);
      paint(ansi::plain);
    }
  }

  void print_margin(const Line& line) {
    if (options_.naked) {
      out_ << "    ";
      return;
    }
    paint(ansi::dim);
    out_ << HexDigits{raw(line.rva), 8} << "  ";
    if (options_.instruction_bytes) {
      print_bytes(line);
      out_.spaces(bytes_width + 2 - std::min(size_t{line.size} * 2, bytes_width));
    }
    paint(ansi::plain);
  }

  /// Converting a whole run of instructions at once spares a loop of unpredictable length for each.
  void print_bytes(const Line& line) {
    if (line.bytes != next_bytes_ || hex_done_ == hex_.size()) {
      const uint8_t* end = line.bytes;
      for (const Line& each : std::span(&line, listing_.lines.data() + listing_.lines.size())) {
        if (each.bytes != end && each.has_bytes()) {
          break;
        }
        end += each.size;
      }
      hex_.clear();
      hex_ << HexBytes{{line.bytes, end}};
      hex_done_ = 0;
    }
    out_.append(hex_, {hex_done_, line.size * 2U});
    hex_done_ += line.size * 2U;
    next_bytes_ = line.bytes + line.size;
  }

  void print_with_name(TextSpan span, TextSpan name, std::string_view color) {
    const std::string_view text = listing_.text.view(span);
    const size_t position = name.offset - span.offset;
    if (!colored || name.size == 0 || position >= text.size()) {
      out_.append(listing_.text, span);
      return;
    }
    out_ << text.substr(0, position) << ansi::cyan << text.substr(position, name.size) << color
         << text.substr(position + name.size);
  }

  Text& out_;
  const Listing& listing_;
  const SinkOptions& options_;
  Text hex_;
  uint32_t hex_done_ = 0;
  const uint8_t* next_bytes_ = nullptr;
};

} // namespace

void print_listing(Text& out, const Listing& listing, std::string_view member, const SinkOptions& options) {
  options.color ? ListingPrinter<true>(out, listing, options).print(member)
                : ListingPrinter<false>(out, listing, options).print(member);
}

} // namespace r2rscope
