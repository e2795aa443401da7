#include "export/il_listing.h"

#include "base/limits.h"
#include "base/ordered_map.h"
#include "base/pieces.h"
#include "os/path.h"
#include "os/processors.h"
#include "sources/capture/captured_code.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace r2rscope {
namespace {

/// A method's name comes before its instructions, and an empty line after them.
constexpr uint32_t lines_around_method = 2;
constexpr size_t methods_per_piece = 1024;
constexpr uint32_t stride_size = 32;

void require_listing_fits(size_t code_size) {
  if (code_size > limits::il_listing_lines) {
    fail(Problem::limit, "the IL listing could pass the limit of ", limits::il_listing_lines, " instructions");
  }
}

} // namespace

std::string image_name(const CodeSource& image) { return text_of(image.file().path().filename()); }

uint32_t IlListing::Part::line_of(uint32_t il) const {
  const uint32_t within = std::min(il, (static_cast<uint32_t>(strides.size()) * stride_size) - 1);
  const Stride& stride = strides[within / stride_size];
  const uint32_t reached = stride.starts << (stride_size - 1 - (within % stride_size));
  return first_line + stride.before + static_cast<uint32_t>(std::popcount(reached)) - 1;
}

IlListing::IlListing(const CodeSource& image, std::string recorded_name, Diagnostics& diagnostics, unsigned jobs)
    : image_(image), recorded_name_(std::move(recorded_name)) {
  choose_methods(diagnostics);
  diagnostics.attempt([&] { number_lines(jobs, diagnostics); });
}

void IlListing::choose_methods(Diagnostics& diagnostics) {
  const CapturedCode* capture = as_capture(image_);
  entry_of_row_.resize(image_.modules().size());
  entries_.reserve(image_.methods().all().size());
  entry_of_method_.reserve(image_.methods().all().size());
  for (const Method& method : image_.methods().all()) {
    entry_of_method_.push_back(0);
    if (capture == nullptr || capture->method(method).points.size() == 0) {
      diagnostics.attempt([&] { entry_of_method_.back() = choose(method); });
    }
  }

  first_inlinee_ = entries_.size();
  if (capture != nullptr) {
    inlinees_.reserve(capture->records().methods.size()); // Entries point into it.
    for (const CapturedMethod& method : capture->records().methods) {
      if (method.points.size() == 0) {
        diagnostics.attempt([&] { choose(inlinees_.emplace_back(definition_of(method, capture->records()))); });
      }
    }
  }
}

/// Returns the number of its entry; 0 if it needs none.
uint32_t IlListing::choose(const Method& method) {
  if (image_.originals().pdb(method.module) != nullptr || !image_.originals().has_own_il(method)) {
    return 0;
  }
  std::vector<uint32_t>& rows = entry_of_row_[raw(method.module)];
  rows.resize(std::max<size_t>(rows.size(), row_of(method.token) + 1));
  uint32_t& entry = rows[row_of(method.token)];
  if (entry == 0) {
    entries_.push_back({&method});
    entry = static_cast<uint32_t>(entries_.size());
  }
  return entry;
}

/// Damaged IL keeps the instructions before the damage.
void IlListing::find_instructions(Entry& entry, std::vector<Stride>& strides, size_t& code_size) const {
  const std::optional<IlBody> body = image_.originals().stored_il(entry.method->module, entry.method->token);
  if (!body) {
    return;
  }
  require_listing_fits(code_size += body->code.size());
  entry.code = body->code.data();
  entry.code_size = static_cast<uint32_t>(body->code.size());
  entry.first_stride = static_cast<uint32_t>(strides.size());
  for (uint32_t offset = 0; offset < entry.code_size; ++entry.instructions) {
    const uint32_t start = std::exchange(offset, body->instruction_end(offset));
    for (; entry.stride_count <= start / stride_size; ++entry.stride_count) {
      strides.push_back({0, entry.instructions});
    }
    strides.back().starts |= 1U << (start % stride_size);
  }
}

void IlListing::number_lines(unsigned jobs, Diagnostics& diagnostics) {
  struct Scanned {
    std::vector<Stride> strides;
    Diagnostics problems;
  };

  const Pieces<Entry> pieces{entries_, methods_per_piece};
  const auto scan = [&](size_t piece, Scanned& scanned) {
    scanned.strides.clear();
    size_t code_size = 0;
    for (Entry& entry : pieces[piece]) {
      scanned.problems.attempt([&] { find_instructions(entry, scanned.strides, code_size); });
    }
  };
  size_t all_code = 0;
  ordered_map<Scanned>({pieces.count(), thread_count(jobs)}, stateless(scan), [&](size_t piece, Scanned& scanned) {
    diagnostics.absorb(scanned.problems);
    const auto first_stride = static_cast<uint32_t>(strides_.size());
    strides_.insert(strides_.end(), scanned.strides.begin(), scanned.strides.end());
    for (Entry& entry : pieces[piece]) {
      if (entry.code != nullptr) {
        require_listing_fits(all_code += entry.code_size);
        entry.first_stride += first_stride;
        entry.first_line = line_count_ + lines_around_method;
        line_count_ = entry.first_line + entry.instructions;
      }
    }
  });
}

const IlListing::Entry* IlListing::numbered(uint32_t number) const {
  return number != 0 && entries_[number - 1].first_line != 0 ? &entries_[number - 1] : nullptr;
}

const IlListing::Entry* IlListing::entry_of(const Method& method) const {
  return numbered(entry_of_method_.at(static_cast<size_t>(&method - image_.methods().all().data())));
}

IlListing::Part IlListing::find_inlinee(const Method& definition) const {
  const std::vector<uint32_t>& rows = entry_of_row_.at(raw(definition.module));
  return part_of(numbered(row_of(definition.token) < rows.size() ? rows[row_of(definition.token)] : 0));
}

IlListing::Part IlListing::part_of(const Entry* entry) const {
  return entry != nullptr
             ? Part{entry->first_line, std::span(strides_).subspan(entry->first_stride, entry->stride_count)}
             : Part{};
}

IlListing::Printer::Printer(const IlListing& listing)
    : listing_(listing), names_(listing.image_.modules()), il_(listing.image_.modules()) {}

void IlListing::Printer::print(Text& out, const Method& method, Diagnostics& diagnostics) {
  if (const Entry* entry = listing_.entry_of(method); entry != nullptr && entry->method == &method) {
    print(out, *entry, diagnostics);
  }
}

void IlListing::Printer::print_inlinees(Text& out, Diagnostics& diagnostics) {
  for (const Entry& entry : std::span(listing_.entries_).subspan(listing_.first_inlinee_)) {
    if (entry.first_line != 0) {
      print(out, entry, diagnostics);
    }
  }
}

/// Whatever cannot be named is a number, so that every line stays where it was counted.
void IlListing::Printer::print(Text& out, const Entry& entry, Diagnostics& diagnostics) {
  const Method& method = *entry.method;
  const auto print_or_skip = [&](const auto& work) {
    const size_t start = out.size();
    if (!diagnostics.attempt(work)) {
      out.truncate(start);
      return false;
    }
    return true;
  };
  out << "// " << method.token << ' ';
  print_or_skip([&] {
    il_.start(method.module, method.token);
    names_.method(out, {.module = method.module, .token = method.token}, {}, MethodStyle::declaration);
  });
  const IlBody body{Bytes({entry.code, entry.code_size})};
  const size_t limit = out.size() + limits::listing_size;
  for (uint32_t offset = 0, index = 0; index < entry.instructions; ++index) {
    out << '\n' << IlLabel{offset} << ": ";
    if (out.size() > limit || !print_or_skip([&] { offset = il_.instruction(out, body, offset); })) {
      const IlInstruction instruction = body.instruction_at(offset);
      out << instruction.opcode->name << ' ' << instruction.token();
      offset = instruction.end();
    }
  }
  out << "\n\n";
}

} // namespace r2rscope
