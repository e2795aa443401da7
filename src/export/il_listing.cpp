#include "export/il_listing.h"

#include "base/limits.h"
#include "base/parallel.h"
#include "base/pieces.h"
#include "metadata/il_printer.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace r2rscope {
namespace {

/// A method's name comes before its instructions, and an empty line after them.
constexpr uint32_t lines_around_method = 2;
constexpr size_t methods_per_piece = 256;

} // namespace

std::string image_name(const Image& image) { return image.file().path().filename().native(); }

uint32_t IlListing::Part::line_of(uint32_t il) const {
  return first_line + static_cast<uint32_t>(std::ranges::upper_bound(offsets, il) - offsets.begin()) - 1;
}

IlListing::IlListing(const Image& image, std::string recorded_name, Diagnostics& diagnostics, unsigned jobs)
    : image_(image), recorded_name_(std::move(recorded_name)), entry_of_row_(image.modules().size()) {
  entry_of_method_.reserve(image.methods().all().size());
  for (const Method& method : image.methods().all()) {
    entry_of_method_.push_back(0);
    diagnostics.attempt([&] { add(method); });
  }
  find_instructions(jobs, diagnostics);
}

void IlListing::add(const Method& method) {
  const std::optional<IlBody> body =
      image_.sources().pdb(method.module) == nullptr ? image_.sources().il(method) : std::nullopt;
  if (!body) {
    return;
  }
  std::vector<uint32_t>& rows = entry_of_row_[raw(method.module)];
  rows.resize(std::max<size_t>(rows.size(), row_of(method.token) + 1));
  uint32_t& entry = rows[row_of(method.token)];
  if (entry == 0) {
    if (code_size_ + body->code.size() > limits::il_listing_lines) {
      fail(Problem::limit, "the IL listing could pass the limit of ", limits::il_listing_lines, " instructions");
    }
    code_size_ += body->code.size();
    entries_.push_back({&method, body->code});
    entry = static_cast<uint32_t>(entries_.size());
  }
  entry_of_method_.back() = entry;
}

void IlListing::find_instructions(unsigned jobs, Diagnostics& diagnostics) {
  struct Slot {
    std::span<Entry> entries;
    std::vector<uint32_t> offsets;
    Diagnostics problems;
  };

  offsets_.reserve(code_size_);
  const Pieces<Entry> pieces{entries_, methods_per_piece};
  const OrderedLoop loop(pieces.count(), jobs);
  std::vector<Slot> slots(loop.slots());
  loop.run(
      [&](size_t piece, size_t /*worker*/, size_t index) {
        Slot& slot = slots[index];
        slot.entries = pieces[piece];
        slot.offsets.clear();
        for (Entry& entry : slot.entries) {
          entry.first = static_cast<uint32_t>(slot.offsets.size());
          slot.problems.attempt([&] {
            const IlBody body{entry.code};
            for (uint32_t offset = 0; offset < body.code.size();) {
              slot.offsets.push_back(std::exchange(offset, body.instruction_at(offset).end()));
            }
          });
          entry.count = static_cast<uint32_t>(slot.offsets.size()) - entry.first;
        }
      },
      [&](size_t index) {
        for (Entry& entry : slots[index].entries) {
          entry.first += static_cast<uint32_t>(offsets_.size());
        }
        offsets_.insert(offsets_.end(), slots[index].offsets.begin(), slots[index].offsets.end());
        diagnostics.absorb(slots[index].problems);
      });
}

IlListing::Part IlListing::find(const Method& method) const {
  const uint32_t number = entry_of_method_.at(static_cast<size_t>(&method - image_.methods().all().data()));
  if (number == 0) {
    return {};
  }
  const Entry& entry = entries_[number - 1];
  return {entry.first + (number * lines_around_method), std::span(offsets_).subspan(entry.first, entry.count)};
}

/// Whatever cannot be named is a number, so that every line stays where it was counted.
class IlListing::Printer {
public:
  explicit Printer(const IlListing& listing)
      : listing_(listing), names_(listing.image_.modules()), il_(listing.image_.modules()) {}

  void print(Text& out, const Entry& entry, Diagnostics& diagnostics) {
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
    const IlBody body{entry.code};
    const size_t limit = out.size() + limits::listing_size;
    for (const uint32_t offset : std::span(listing_.offsets_).subspan(entry.first, entry.count)) {
      const IlInstruction instruction = body.instruction_at(offset);
      out << '\n' << IlLabel{offset} << ": ";
      if (out.size() > limit || !print_or_skip([&] { print_instruction(out, method.module, instruction); })) {
        out << instruction.opcode->name << ' ' << instruction.token();
      }
    }
    out << "\n\n";
  }

private:
  /// Naming a token costs most, and a definition has the same name in every method.
  void print_instruction(Text& out, ModuleIndex module, const IlInstruction& instruction) {
    const Table table = table_of(instruction.token());
    if (instruction.opcode->operand < IlOperand::method || (table != Table::method_def && table != Table::field)) {
      il_.instruction(out, instruction);
      return;
    }
    if (std::exchange(module_, module) != module || known_text_.size() > most_known_text) {
      known_.clear();
      known_text_.clear();
    }
    TextSpan& known = known_[instruction.token()];
    if (known.size == 0) {
      const size_t start = known_text_.size();
      il_.token(known_text_, instruction.token());
      known = known_text_.since(start);
    }
    out << instruction.opcode->name << ' ' << known_text_.view(known);
  }

  static constexpr size_t most_known_text = size_t{1} << 24;

  const IlListing& listing_;
  ModuleIndex module_{};
  std::unordered_map<Token, TextSpan> known_;
  Text known_text_;
  NamePrinter names_;
  IlPrinter il_;
};

void IlListing::write(Output& out, unsigned jobs, Diagnostics& diagnostics) const {
  struct Slot {
    Text text;
    Diagnostics problems;
  };

  const Pieces<const Entry> pieces{entries_, methods_per_piece};
  const OrderedLoop loop(pieces.count(), jobs);
  std::vector<Printer> printers;
  printers.reserve(loop.workers());
  while (printers.size() < loop.workers()) {
    printers.emplace_back(*this);
  }
  std::vector<Slot> slots(loop.slots());
  loop.run(
      [&](size_t piece, size_t worker, size_t slot) {
        for (const Entry& entry : pieces[piece]) {
          printers[worker].print(slots[slot].text, entry, slots[slot].problems);
        }
      },
      [&](size_t slot) {
        out.write(slots[slot].text.view());
        slots[slot].text.clear();
        diagnostics.absorb(slots[slot].problems);
      });
}

} // namespace r2rscope
