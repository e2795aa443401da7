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

/// Of the samples in its body.
[[gnu::noinline]] std::string share_column(const Listing& listing, const Line& line) {
  constexpr size_t width = 6;
  const uint64_t samples = listing.samples_of(line);
  const std::string share = samples > 0 ? concat(Share{samples, listing.samples->total}) : "";
  return concat(std::string(width - share.size(), ' '), share, "  ");
}

/// Colour is a template argument to keep its tests out of the plain listing's inner loop.
template <bool colored> class ListingPrinter {
public:
  ListingPrinter(Text& out, const Listing& listing, const SinkOptions& options)
      : out_(out), listing_(listing), text_(listing.text.view().data()), options_(options) {}

  [[gnu::flatten]] void print(std::string_view member) {
    const bool is_dasm = options_.format == Format::dasm;
    is_dasm ? print_dasm_title("; Assembly listing") : print_title(member);
    for (const Line& line : listing_.lines) {
      print_line(line);
    }
    if (is_dasm) {
      print_dasm_title(concat("; Total bytes of code ", listing_.size, ", prolog size ", listing_.prolog_size,
                              ", instruction count ",
                              std::ranges::count(listing_.lines, LineKind::instruction, &Line::kind)));
    }
    out_ << '\n';
  }

  void print_line(const Line& line) {
    // More than its margin, padding and colours can take.
    constexpr size_t decoration = 256;
    Text::Cursor out(out_, decoration + (size_t{line.size} * 2) + line.text.size + line.comment.size);
    line.has_bytes() ? print_instruction(out, line) : print_note(out, line);
    out << "\n";
  }

private:
  /// jit-analyze pairs methods by all that follows `for method`.
  void print_dasm_title(std::string_view start) {
    out_ << start << " for method " << listing_.name << " (" << (listing_.tier.empty() ? "ReadyToRun" : listing_.tier)
         << ")\n";
  }

  void print_title(std::string_view member) {
    paint(out_, ansi::bold);
    out_ << "; " << listing_.name;
    paint(out_, ansi::plain);
    out_ << "    " << listing_.tier << (listing_.tier.empty() ? "" : ", ");
    if (!options_.naked) {
      out_ << "token " << listing_.token << ", rva " << listing_.rva << ", ";
    }
    out_ << listing_.size << (listing_.size == 1 ? " byte" : " bytes") << (member.empty() ? "" : ", in ") << member;
    if (const BodySamples* samples = listing_.samples; samples != nullptr && !options_.naked) {
      out_ << ", " << samples->total << (samples->total == 1 ? " sample (" : " samples (")
           << Share{samples->total, samples->of_all} << " of all)";
    }
    out_ << '\n';
  }

  static void paint(auto& out, std::string_view color) {
    if constexpr (colored) {
      out << color;
    }
  }

  void print_note(Text::Cursor& out, const Line& line) const {
    paint(out, color_of(line.kind));
    if (line.kind == LineKind::label) {
      print_span(out, line.text);
      out << ":";
    } else {
      out << "; ";
      out.spaces(line.kind == LineKind::il ? il_indent : 0);
      print_span(out, line.text);
    }
    paint(out, ansi::plain);
  }

  void print_instruction(Text::Cursor& out, const Line& line) {
    print_margin(out, line);
    paint(out, ansi::blue);
    print_span(out, {line.text.offset, line.mnemonic_size});
    paint(out, ansi::plain);
    const uint32_t operands = line.text.size - std::min<uint32_t>(line.text.size, line.mnemonic_size);
    const size_t padding = operands > 0 ? mnemonic_width - std::min<size_t>(line.mnemonic_size, mnemonic_width) : 0;
    out.spaces(padding);
    print_with_name(out, {line.text.offset + line.mnemonic_size, operands}, line.name, ansi::plain);
    if (line.comment.size > 0) {
      out.spaces(instruction_width - std::min(line.text.size + padding, instruction_width));
      paint(out, ansi::green);
      out << "  ; ";
      print_with_name(out, line.comment, line.name, ansi::green);
      paint(out, ansi::plain);
    }
  }

  void print_margin(Text::Cursor& out, const Line& line) {
    if (options_.naked) {
      out << "    ";
      return;
    }
    if (listing_.samples != nullptr) [[unlikely]] {
      paint(out, ansi::red);
      out << share_column(listing_, line);
      paint(out, ansi::plain);
    }
    paint(out, ansi::dim);
    out.hex(raw(line.rva));
    out << "  ";
    if (options_.instruction_bytes) {
      if (line.bytes != next_bytes_ || hex_done_ == hex_.size()) [[unlikely]] {
        convert_run(line);
      }
      out.append(hex_.data() + hex_done_, size_t{line.size} * 2);
      hex_done_ += size_t{line.size} * 2;
      next_bytes_ = line.bytes + line.size;
      out.spaces(bytes_width + 2 - std::min(size_t{line.size} * 2, bytes_width));
    }
    paint(out, ansi::plain);
  }

  /// Converting a whole run of instructions at once spares a loop of unpredictable length for each.
  [[gnu::noinline]] void convert_run(const Line& first) {
    const uint8_t* end = first.bytes;
    for (const Line& each : std::span(&first, listing_.lines.data() + listing_.lines.size())) {
      // A note has no size.
      if (each.bytes != (each.has_bytes() ? end : nullptr)) {
        break;
      }
      end += each.size;
    }
    hex_.clear();
    hex_ << HexBytes{{first.bytes, end}};
    hex_done_ = 0;
  }

  void print_span(Text::Cursor& out, TextSpan span) const { out.append(text_ + span.offset, span.size); }

  void print_with_name(Text::Cursor& out, TextSpan span, TextSpan name, std::string_view color) const {
    const uint32_t before = name.offset - span.offset;
    if (!colored || name.size == 0 || before >= span.size) {
      print_span(out, span);
      return;
    }
    print_span(out, {span.offset, before});
    print_span(out << ansi::cyan, name);
    print_span(out << color, {name.offset + name.size, span.size - before - name.size});
  }

  Text& out_;
  const Listing& listing_;
  const char* text_;
  SinkOptions options_;
  Text hex_;
  size_t hex_done_ = 0;
  const uint8_t* next_bytes_ = nullptr;
};

} // namespace

void print_listing(Text& out, const Listing& listing, std::string_view member, const SinkOptions& options) {
  options.color ? ListingPrinter<true>(out, listing, options).print(member)
                : ListingPrinter<false>(out, listing, options).print(member);
}

void print_naked_line(Text& out, const Listing& listing, const Line& line) {
  ListingPrinter<false>(out, listing, {.naked = true}).print_line(line);
  out.truncate(out.size() - 1);
}

} // namespace r2rscope
