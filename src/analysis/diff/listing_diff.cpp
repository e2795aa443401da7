#include "analysis/diff/listing_diff.h"

#include "analysis/diff/alignment.h"

#include <algorithm>
#include <map>

namespace r2rscope {
namespace {

/// Why a line is shown as changed, although its text may be the same on both sides.
enum class Remark : uint8_t { none, contents, encoding, lambda };

std::vector<uint64_t> wordings_of(std::span<const ComparableLine> lines) {
  std::vector<uint64_t> wordings(lines.size());
  std::ranges::transform(lines, wordings.begin(), &ComparableLine::wording);
  return wordings;
}

/// All labels read alike, so where a block was added or removed, one may have been aligned with that block's label.
/// It belongs with the code that follows it.
void slide_labels(std::span<const ComparableLine> olds, std::span<const ComparableLine> news,
                  const Listing& new_listing, std::span<AlignedPair> pairs) {
  for (size_t index = 0; index + 1 < pairs.size(); ++index) {
    const ComparableLine& line = news[pairs[index].after];
    const AlignedPair latest{pairs[index + 1].before - 1, pairs[index + 1].after - 1};
    if (new_listing.lines[line.index].kind == LineKind::label && olds[latest.before].wording == line.wording &&
        news[latest.after].wording == line.wording) {
      pairs[index] = latest;
    }
  }
}

/// One new label would renumber all after it. So a label of the new side takes the number of the one that it is aligned
/// with, or else a number that the base does not use.
void renumber_labels(std::span<const ComparableLine> olds, std::span<ComparableLine> news, const Listing& new_listing,
                     std::span<const AlignedPair> pairs) {
  const auto is_data = [](const ComparableLine& line) { return line.variable == ComparableLine::Variable::data_label; };
  std::map<bool, uint32_t> highest;
  for (const ComparableLine& line : olds) {
    highest[is_data(line)] = std::max(highest[is_data(line)], line.label);
  }
  std::map<std::pair<bool, uint32_t>, uint32_t> numbers;
  for (const AlignedPair pair : pairs) {
    if (const ComparableLine& line = news[pair.after]; new_listing.lines[line.index].kind == LineKind::label) {
      numbers[{is_data(line), line.label}] = olds[pair.before].label;
    }
  }
  for (const ComparableLine& line : news) {
    if (new_listing.lines[line.index].kind == LineKind::label && !numbers.contains({is_data(line), line.label})) {
      numbers[{is_data(line), line.label}] = ++highest[is_data(line)];
    }
  }
  for (ComparableLine& line : news) {
    line.label = line.label != 0 ? numbers[{is_data(line), line.label}] : 0;
  }
}

void print_variable_part(Text& out, const ComparableCode& from, const ComparableLine& line) {
  using enum ComparableLine::Variable;
  switch (line.variable) {
  case name: out << from.listing().text.view(line.span); break;
  case code_label:
  case table_entry: out << 'L' << line.label; break;
  case data_label: out << 'D' << line.label; break;
  case address: out << "#addr"; break;
  case constant: out << from.constants().at(line.index).substitute; break;
  case nothing:
  case size: break;
  }
}

void copy_part(Text& out, const ComparableCode& from, TextSpan part, const ComparableLine& line) {
  const std::string_view text = from.listing().text.view(part);
  const size_t start = line.span.offset - part.offset;
  if (line.span.size == 0 || start >= text.size()) {
    out << text;
    return;
  }
  print_variable_part(out << text.substr(0, start), from, line);
  out << text.substr(start + line.span.size);
}

void copy_line(Listing& to, const ComparableCode& from, const ComparableLine& line, Remark remark) {
  const Line& original = from.listing().lines[line.index];
  const bool is_table_entry = line.variable == ComparableLine::Variable::table_entry;
  Line& copy = to.lines.emplace_back();
  copy.kind = original.kind;
  copy.mnemonic_size = original.mnemonic_size;
  const size_t start = to.text.size();
  if (is_table_entry) {
    print_variable_part(to.text << from.listing().text.view({original.text.offset, original.mnemonic_size}) << ' ',
                        from, line);
  } else {
    copy_part(to.text, from, original.text, line);
  }
  copy.text = to.text.since(start);

  const size_t comment = to.text.size();
  if (!is_table_entry) {
    copy_part(to.text, from, original.comment, line);
  }
  const std::string_view comma = to.text.size() > comment ? ", " : "";
  if (remark == Remark::lambda) {
    to.text << comma << "now other code under this name";
  } else if (remark == Remark::encoding) {
    to.text << comma << "encoded as " << HexBytes{{original.bytes, original.size}};
  } else if (remark == Remark::contents && line.contents != 0) {
    to.text << comma << "contents " << HexDigits{line.contents, 8};
  }
  copy.comment = to.text.since(comment);
}

/// `none` if the two are the same. Their wording is.
Remark difference_of(const ComparableLine& before, const ComparableLine& after) {
  if (before.label != after.label || compare_callees(before.callee, after.callee) == Likeness::different) {
    return Remark::contents;
  }
  if (before.encoding != after.encoding) {
    return Remark::encoding;
  }
  return before.lambda != after.lambda ? Remark::lambda : Remark::none;
}

} // namespace

void ListingDiffer::read(Side& side, const MethodDigest* method) {
  side.lines.clear();
  side.premises.clear();
  if (method == nullptr) {
    return;
  }
  if (const CodeSource* image = comparison_.image_of(*method).image; image != side.image) {
    side.image = image;
    side.code = std::make_unique<ComparableCode>(*image, comparison_.request().options);
    side.premise_reader = std::make_unique<PremiseReader>(*image);
  }
  if (method->has_code) {
    side.code->read(*method->method, Diagnostics::unreported());
  } else {
    side.code->read_il(*method->method, Diagnostics::unreported());
  }
  if (!comparison_.request().options.mixes_notations) {
    side.premises = side.premise_reader->of(*method->method, Diagnostics::unreported());
  }
  side.lines = side.code->lines();
  for (ComparableLine& line : side.lines) {
    line.lambda = line.lambda != 0 ? comparison_.lambda_identity(*method, line.lambda) : 0;
  }
}

void ListingDiffer::add_premises() {
  using enum ListingDiff::Change;
  const Premises gone = premises_not_in(before_.premises, after_.premises);
  const Premises come = premises_not_in(after_.premises, before_.premises);
  const Premises kept = premises_not_in(before_.premises, gone);
  for (const auto& [change, premises] : {std::pair(removed, &gone), std::pair(added, &come), std::pair(same, &kept)}) {
    for (const std::string& premise : *premises) {
      diff_.changes.push_back(change);
      if (change != added) {
        diff_.before.note(LineKind::origin, premise);
      }
      if (change != removed) {
        diff_.after.note(LineKind::origin, premise);
      }
    }
  }
}

const ListingDiff& ListingDiffer::diff(const MethodPair& pair) {
  using enum ListingDiff::Change;
  read(before_, pair.before);
  read(after_, pair.after);
  diff_.before.clear();
  diff_.after.clear();
  diff_.changes.clear();
  add_premises();
  std::vector<AlignedPair> pairs = align(wordings_of(before_.lines), wordings_of(after_.lines));
  if (!after_.lines.empty()) {
    slide_labels(before_.lines, after_.lines, after_.code->listing(), pairs);
    renumber_labels(before_.lines, after_.lines, after_.code->listing(), pairs);
  }

  // Within a run of changes, the removed lines come first.
  size_t additions = 0;
  size_t olds = 0;
  size_t news = 0;
  const auto copy_old = [&](Remark remark) { copy_line(diff_.before, *before_.code, before_.lines[olds++], remark); };
  const auto copy_new = [&](Remark remark) { copy_line(diff_.after, *after_.code, after_.lines[news++], remark); };
  const auto change_up_to = [&](size_t old_end, size_t new_end, Remark remark) {
    while (olds < old_end) {
      copy_old(remark == Remark::lambda ? Remark::none : remark);
      diff_.changes.push_back(removed);
    }
    while (news < new_end) {
      copy_new(remark);
      ++additions;
    }
  };
  for (const AlignedPair aligned : pairs) {
    change_up_to(aligned.before, aligned.after, Remark::contents);
    if (const Remark remark = difference_of(before_.lines[olds], after_.lines[news]); remark != Remark::none) {
      change_up_to(olds + 1, news + 1, remark);
    } else {
      diff_.changes.insert(diff_.changes.end(), std::exchange(additions, 0), added);
      diff_.changes.push_back(same);
      copy_old(Remark::none);
      copy_new(Remark::none);
    }
  }
  change_up_to(before_.lines.size(), after_.lines.size(), Remark::contents);
  diff_.changes.insert(diff_.changes.end(), additions, added);
  return diff_;
}

} // namespace r2rscope
