#include "model/ordinals.h"

#include "base/ascii.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

bool is_ordinal_digit(char character) { return character >= '0' && character <= '9'; }
bool is_ascii_letter(char character) { return to_lower(character) >= 'a' && to_lower(character) <= 'z'; }
bool is_word_part(char character) { return is_ordinal_digit(character) || is_ascii_letter(character); }

template <class Test> size_t skip_while(std::string_view text, size_t at, const Test& test) {
  while (at < text.size() && test(text[at])) {
    ++at;
  }
  return at;
}

/// Part of a name, by offsets.
struct Ordinal {
  size_t start = 0;
  size_t end = 0;
};

/// `3`, `3_0` or `3-0`; empty if there is no digit at `start`.
Ordinal number_at(std::string_view name, size_t start) {
  size_t end = skip_while(name, start, is_ordinal_digit);
  while (end > start && end + 1 < name.size() && (name[end] == '_' || name[end] == '-') &&
         is_ordinal_digit(name[end + 1])) {
    end = skip_while(name, end + 1, is_ordinal_digit);
  }
  return {start, end};
}

/// C# writes `<origin>`, a character for the kind, two underscores and the rest. `at` is after the `>`.
Ordinal csharp_ordinal(std::string_view name, size_t at) {
  constexpr size_t path_checksum_size = 64;
  const std::string_view rest = name.substr(at);
  if (rest.starts_with('F')) {
    const size_t end = skip_while(name, at + 1, is_word_part);
    return end - (at + 1) == path_checksum_size ? Ordinal{at + 1, end} : Ordinal{};
  }
  if (rest.size() < 4 || rest[1] != '_' || rest[2] != '_' || !is_word_part(rest[0])) {
    return {};
  }
  // The digits of other kinds mean something, as in `<>y__InlineArray3`, or are part of the programmer's own name.
  return number_at(name, rest[0] == 'c' || rest[0] == 'f' ? skip_while(name, at + 3, is_ascii_letter) : at + 3);
}

/// `at` is after a `$`.
Ordinal basic_ordinal(std::string_view name, size_t at) {
  for (const std::string_view stem : {"__", "I", "StateMachine_", "AnonymousType_", "AnonymousDelegate_"}) {
    if (name.substr(at).starts_with(stem)) {
      return number_at(name, at + stem.size());
    }
  }
  return {};
}

/// The number that the character at `at` announces; empty if there is none.
Ordinal ordinal_after(std::string_view name, size_t at) {
  switch (name[at]) {
  case '>': return csharp_ordinal(name, at + 1);
  case '$': return basic_ordinal(name, at + 1);
  case '<': { // The field `<0>__Parse` caches a delegate.
    const Ordinal number = number_at(name, at + 1);
    return name.substr(number.end).starts_with(">__") ? number : Ordinal{};
  }
  default: return number_at(name, at + 1); // After a local function's `|`, or the `@` before a line number in F#.
  }
}

constexpr std::array<bool, 256> set_of_characters(std::string_view members) {
  std::array<bool, 256> table{};
  for (const char member : members) {
    table[static_cast<uint8_t>(member)] = true;
  }
  return table;
}

constexpr auto announces_ordinal = set_of_characters("<>$|@");

} // namespace

void Ordinals::find_in(std::string_view identifier, size_t position) {
  for (size_t at = 0; at < identifier.size(); ++at) {
    if (!announces_ordinal[static_cast<uint8_t>(identifier[at])]) [[likely]] {
      continue;
    }
    if (const Ordinal ordinal = ordinal_after(identifier, at); ordinal.end > ordinal.start) {
      spans_.push_back(
          {static_cast<uint32_t>(position + ordinal.start), static_cast<uint32_t>(ordinal.end - ordinal.start)});
      at = ordinal.end - 1;
    }
  }
}

std::span<const TextSpan> Ordinals::within(TextSpan part) const {
  return {std::ranges::lower_bound(spans_, part.offset, {}, &TextSpan::offset),
          std::ranges::lower_bound(spans_, part.offset + part.size, {}, &TextSpan::offset)};
}

void Ordinals::copy(const Ordinals& from, TextSpan part, size_t position) {
  for (const TextSpan each : from.within(part)) {
    spans_.push_back({static_cast<uint32_t>(position + each.offset - part.offset), each.size});
  }
}

void Ordinals::print_without(Text& out, const Text& text, TextSpan part) const {
  uint32_t printed = part.offset;
  for (const TextSpan each : within(part)) {
    out << text.view({printed, each.offset - printed});
    printed = each.offset + each.size;
  }
  out << text.view({printed, part.offset + part.size - printed});
}

} // namespace r2rscope
