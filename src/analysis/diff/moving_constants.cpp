#include "analysis/diff/moving_constants.h"

#include "analysis/diff/comparable_names.h"
#include "analysis/search/find_methods.h"
#include "base/escape.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace r2rscope {
namespace {

/// Null unless the line is an instruction with a constant operand, and no target.
const Immediate* immediate_in(const Line& line, const Disassembler& code) {
  const Instruction* instruction =
      line.kind == LineKind::instruction && !line.has_target ? code.find(line.rva) : nullptr;
  return instruction != nullptr ? code.immediate(*instruction) : nullptr;
}

TextSpan span_of(const Immediate& immediate, const Line& line) {
  return {line.text.offset + immediate.position, immediate.text_size};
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

void find_string_token(const Listing& listing, const Disassembler& code, size_t call, const CodeSource& image,
                       MovingConstants& found) {
  // Arm builds the token from two halves, and the helper's address may be made in between.
  constexpr size_t reach = 7;
  MovingConstants halves;
  uint32_t token = 0;
  for (const size_t index : instructions_before(listing, call, reach)) {
    const Immediate* constant = immediate_in(listing.lines[index], code);
    if (constant == nullptr || constant->use == Immediate::Use::operand) {
      continue;
    }
    token |= static_cast<uint32_t>(constant->value << constant->shift);
    halves[index] = {span_of(*constant, listing.lines[index]), "#token"};
    if (constant->use == Immediate::Use::load) {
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

void find_stack_cookie(const Listing& listing, const Disassembler& code, size_t call, MovingConstants& found) {
  // The check is a comparison and a jump, after a load if the number is too wide for an operand.
  constexpr size_t reach = 3;
  const auto is_cookie = [&](size_t index) { return found.contains(index) && found[index].substitute == "#cookie"; };
  for (const size_t check : instructions_before(listing, call, reach)) {
    const Immediate* cookie = immediate_in(listing.lines[check], code);
    if (cookie == nullptr) {
      continue;
    }
    // Back to the check of the epilog before this one, or else to the prolog's store.
    for (size_t end = check + 1; end > 0 && !is_cookie(end - 1); --end) {
      const size_t index = end - 1;
      const Immediate* constant = immediate_in(listing.lines[index], code);
      if (constant != nullptr && constant->value == cookie->value) {
        found[index] = {span_of(*constant, listing.lines[index]), "#cookie"};
      }
    }
    return;
  }
}

} // namespace r2rscope
