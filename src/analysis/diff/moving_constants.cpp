#include "analysis/diff/moving_constants.h"

#include "analysis/diff/comparable_names.h"
#include "analysis/search/find_methods.h"
#include "base/escape.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace r2rscope {
namespace {

/// The constant that is an instruction's last operand (its first, in AT&T's syntax), or that Arm64 shifts.
std::optional<TextSpan> constant_in(const Listing& listing, const Line& line) {
  const std::string_view text = listing.text.view(line.text);
  const size_t digits = text.find("$0x") != std::string_view::npos ? text.find("$0x") + 1 : text.rfind("0x");
  if (line.kind != LineKind::instruction || line.has_target || digits == std::string_view::npos || digits == 0) {
    return std::nullopt;
  }
  const size_t start = text[digits - 1] == '#' ? digits - 1 : digits;
  const size_t end = std::min(text.find_first_not_of("0123456789abcdef", digits + 2), text.size());
  if (end < text.size() && text[end] != ',') {
    return std::nullopt;
  }
  return TextSpan{static_cast<uint32_t>(line.text.offset + start), static_cast<uint32_t>(end - start)};
}

/// The lines of the instructions just before one, the nearest first.
std::vector<size_t> instructions_before(const Listing& listing, size_t index, size_t count) {
  std::vector<size_t> found;
  while (index-- > 0 && found.size() < count) {
    if (listing.lines[index].kind == LineKind::instruction) {
      found.push_back(index);
    }
  }
  return found;
}

} // namespace

void find_string_token(const Listing& listing, size_t call, const Image& image, MovingConstants& found) {
  // Arm builds the token from two halves, and the helper's address may be made in between.
  constexpr size_t reach = 7;
  MovingConstants halves;
  uint32_t token = 0;
  for (const size_t index : instructions_before(listing, call, reach)) {
    const std::string_view text = listing.text.view(listing.lines[index].text);
    const std::optional<TextSpan> constant = constant_in(listing, listing.lines[index]);
    if (!constant || !text.starts_with("mov")) {
      continue;
    }
    const bool is_high_half = text.starts_with("movt") || text.ends_with("lsl #16");
    const std::string_view number = listing.text.view(*constant);
    token |= parse_hex(number.substr(number.find('0'))).value_or(0) << (is_high_half ? 16 : 0);
    halves[index] = {*constant, "#token"};
    if (!text.starts_with("movt") && !text.starts_with("movk")) {
      break;
    }
  }
  if (halves.empty()) {
    return;
  }
  // What is not a string's token after all stays a number.
  succeeds([&] {
    const Assembly* assembly = image.modules().find(ModuleIndex{0});
    MovingConstant& first = halves.begin()->second;
    if (assembly != nullptr) {
      const Bytes text = assembly->metadata().user_string(row_of(Token{token}));
      const ComparableName name = ComparableName::of_string(text);
      first = {first.span, concat(StringLiteral{text.clip(0, limits::literal_length * 2).span()}), name.wording,
               name.contents};
    }
    first.is_checked = assembly != nullptr;
    if (assembly != nullptr || image.traits().stores_names) {
      found.merge(halves);
    }
  });
}

void find_stack_cookie(const Listing& listing, size_t call, MovingConstants& found) {
  // The check is a comparison and a jump, after a load if the number is too wide for an operand.
  constexpr size_t reach = 3;
  const auto is_cookie = [&](size_t index) { return found.contains(index) && found[index].substitute == "#cookie"; };
  for (const size_t check : instructions_before(listing, call, reach)) {
    const std::optional<TextSpan> cookie = constant_in(listing, listing.lines[check]);
    if (!cookie) {
      continue;
    }
    // Back to the check of the epilog before this one, or else to the prolog's store.
    for (size_t end = check + 1; end > 0 && !is_cookie(end - 1); --end) {
      const size_t index = end - 1;
      const std::optional<TextSpan> constant = constant_in(listing, listing.lines[index]);
      if (constant && listing.text.view(*constant) == listing.text.view(*cookie)) {
        found[index] = {*constant, "#cookie"};
      }
    }
    return;
  }
}

} // namespace r2rscope
