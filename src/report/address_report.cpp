#include "report/address_report.h"

#include "analysis/search/typed_numbers.h"
#include "base/escape.h"
#include "os/path.h"
#include "report/keys.h"
#include "report/source_dump.h"

namespace r2rscope {
namespace {

constexpr Key addresses_key{"addresses", ""};
constexpr Key address_il_key{"il", ""};
constexpr std::string_view unknown_place = "??";

void print_inlined(Text& out, std::span<const InlinedFrame> frames) {
  std::string_view before = "  inlined: ";
  for (const InlinedFrame& frame : frames) {
    out << std::exchange(before, " <- ") << frame.name;
    if (frame.point != nullptr) {
      out << ' ' << FileAndLine{*frame.point, true};
    }
  }
}

void describe_inlined(Sink& sink, std::span<const InlinedFrame> frames) {
  static constexpr Key inlined_key{"inlined", ""};
  const Sink::Scope list = sink.list(inlined_key);
  for (const InlinedFrame& frame : frames) {
    const Sink::Scope item = sink.item(Layout::line);
    sink.string(key::name, frame.name);
    sink.number(address_il_key, frame.il);
    if (frame.point != nullptr) {
      describe_point(sink, *frame.point);
    }
  }
}

/// Empty if it was read from standard input.
std::string file_name_of(const CodeSource& image) {
  return image.file().path() == "-" ? "" : text_of(image.file().path().filename());
}

} // namespace

AddressReport::AddressReport(Sink& sink, Format format, const CodeSource& image, uint64_t base,
                             Diagnostics& diagnostics)
    : sink_(sink), format_(format), image_(image), base_(base), diagnostics_(diagnostics),
      map_(image, CodeMap::Detail::positions), list_(sink.list(addresses_key)) {}

void AddressReport::add(std::string_view typed) {
  constexpr size_t longest_quoted = 80;
  const std::optional<TypedAddress> given = TypedAddress::parse(typed);
  const uint64_t address = given ? given->value + (given->module.empty() ? 0 : base_) : 0;
  if (!given) {
    typed = typed.substr(0, longest_quoted);
    diagnostics_.add(Problem::usage, concat('\'', Escaped{typed}, "' is not a hexadecimal address"));
    add_refusal(typed);
  } else if (!given->module.empty() && !given->may_be_in(file_name_of(image_))) {
    add_refusal(typed.substr(0, longest_quoted));
  } else if (const std::optional<Rva> rva = rva_of(address); !rva) {
    // With a base, or in a capture, it is simply in some other code.
    if (base_ == 0 && !image_.traits().is_of_process) {
      diagnostics_.add(Problem::usage, "an address has more than 32 bits, so it is not an RVA; "
                                       "pass the address that the image is loaded at with --base");
    }
    add_refusal(concat(Hex{address, 8}));
  } else {
    const Stretch* stretch = nullptr;
    diagnostics_.attempt([&] { stretch = map_.find(*rva, diagnostics_); });
    format_ == Format::text ? add_line(address, *rva, stretch) : add_record(*rva, stretch);
  }
  sink_.flush_if_large();
}

std::optional<Rva> AddressReport::rva_of(uint64_t address) const {
  return base_ == 0 || (address >= base_ && address - base_ <= UINT32_MAX) ? image_.rva_of(address - base_)
                                                                           : std::nullopt;
}

void AddressReport::add_refusal(std::string_view typed) {
  static constexpr Key input_key{"input", ""};
  if (format_ == Format::text) {
    sink_.text(Sink::no_key, typed, "  ", unknown_place);
    return;
  }
  const Sink::Scope record = sink_.item(Layout::paragraph);
  sink_.string(input_key, typed);
  sink_.string(key::kind, "none");
}

void AddressReport::add_line(uint64_t address, Rva rva, const Stretch* stretch) {
  line_.clear();
  line_ << Hex{address, 8} << "  ";
  if (stretch == nullptr) {
    line_ << unknown_place;
  } else {
    line_ << stretch->name << '+' << Hex{rva - stretch->code.rva};
  }
  if (stretch != nullptr && stretch->method != nullptr) {
    const Frames frames = frames_at(*stretch, rva);
    const CodePosition& position = *frames.position;
    if (position.il >= 0) {
      line_ << "  " << IlLabel{static_cast<uint32_t>(position.il)};
    } else if (position.il != Bound::no_mapping) {
      line_ << "  " << special_bound_name(position.il);
    }
    if (position.point.document != nullptr) {
      line_ << "  " << FileAndLine{position.point, true};
    }
    if (stretch->written_method != Token{}) {
      line_ << "  in " << written_name(*stretch);
    }
    print_inlined(line_, frames.inlined);
  }
  sink_.string(Sink::no_key, line_.view());
}

void AddressReport::add_record(Rva rva, const Stretch* stretch) {
  static constexpr Key offset_key{"offset", ""};
  static constexpr Key method_offset_key{"method_offset", ""};
  static constexpr Key url_key{"url", ""};
  static constexpr Key written_key{"state_machine_of", ""};
  const Sink::Scope record = sink_.item(Layout::paragraph);
  sink_.address(key::rva, rva);
  sink_.string(key::kind, stretch != nullptr ? stretch_kind_name(stretch->kind) : "none");
  if (stretch == nullptr) {
    return;
  }
  sink_.string(key::name, stretch->name);
  sink_.number(offset_key, rva - stretch->code.rva);
  if (stretch->method == nullptr) {
    return;
  }
  sink_.text(key::token, stretch->method->token);
  sink_.string(key::assembly, image_.modules().name(stretch->method->module));
  sink_.number(method_offset_key, stretch->offset + (rva - stretch->code.rva));
  const Frames frames = frames_at(*stretch, rva);
  const CodePosition& position = *frames.position;
  sink_.number(address_il_key, position.il);
  if (const Document* document = position.point.document) {
    describe_point(sink_, position.point);
    diagnostics_.attempt([&] {
      const PortablePdb* pdb = image_.originals().pdb(stretch->method->module);
      if (const std::string_view url = pdb != nullptr ? pdb->url_of(*document) : ""; !url.empty()) {
        sink_.string(url_key, url);
      }
    });
  }
  if (stretch->written_method != Token{}) {
    sink_.string(written_key, written_name(*stretch));
  }
  if (!frames.inlined.empty()) {
    describe_inlined(sink_, frames.inlined);
  }
}

std::string_view AddressReport::written_name(const Stretch& stretch) {
  const auto [entry, is_new] = written_names_.try_emplace(stretch.method);
  if (is_new) {
    Text name;
    const MemberReference written{.module = stretch.method->module, .token = stretch.written_method};
    const bool is_named =
        diagnostics_.attempt([&] { NamePrinter(image_.modules()).method(name, written, {}, MethodStyle::reference); });
    entry->second = is_named ? name.str() : concat(written.token);
  }
  return entry->second;
}

} // namespace r2rscope
