#include "sources/process/jit_listing.h"

#include "base/ascii.h"

#include <algorithm>

namespace r2rscope {
namespace {

constexpr std::string_view listing_header = "; Assembly listing for method ";
constexpr std::string_view listing_footer = "; Total bytes of code ";
constexpr std::string_view instruction_indent = "       ";

/// Removes and returns what comes before the next `separator`, and removes every one that follows.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.find_first_not_of(separator, taken.size()), text.size()));
  return taken;
}

/// Without the generic arguments, which the JIT and the events write differently.
std::string listing_key(std::string_view method, std::string_view size) {
  return concat(method.substr(0, method.find_first_of("[(")), ' ', size);
}

/// The name in `NAME`, `[NAME]` or `[rax+0x20]NAME`. Empty for a label, a register or an address.
std::string_view callee_in(std::string_view operand) {
  operand = operand.substr(0, operand.find(" ;"));
  const auto is_register = [](std::string_view text) {
    return text.starts_with('r') && text.find(':') == std::string_view::npos;
  };
  if (operand.starts_with('[')) {
    const std::string_view inside = operand.substr(1, operand.find(']') - 1);
    operand = is_register(inside) ? operand.substr(std::min(inside.size() + 2, operand.size()))
                                  : operand.substr(1, operand.size() - 2);
  }
  return operand.starts_with("CORINFO_HELP_") || operand.find(':') != std::string_view::npos ? operand : "";
}

bool matches_code(const ListedCall& call, Bytes code) {
  return std::ranges::equal(concat(HexBytes{code.clip(call.native, call.bytes.size() / 2).span()}), call.bytes, {}, {},
                            to_lower);
}

} // namespace

JitListing::JitListing(std::string_view text) {
  std::string_view method;
  std::vector<ListedCall> calls;
  uint32_t size = 0;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    if (line.starts_with(listing_header)) {
      method = line.substr(line.find(':') + 1);
      calls.clear();
      size = 0;
    } else if (line.starts_with(listing_footer)) {
      // With another thread's instructions among its own, they do not add up.
      if (const std::string_view total = line.substr(listing_footer.size()); total == concat(size)) {
        methods_[listing_key(method, total)].push_back(calls);
      }
    } else if (line.starts_with(instruction_indent)) {
      line.remove_prefix(instruction_indent.size());
      const std::string_view bytes = line.substr(0, line.find_first_not_of("0123456789ABCDEF"));
      line.remove_prefix(std::min(line.find_first_not_of(' ', bytes.size()), line.size()));
      const std::string_view mnemonic = take_until(line, ' ');
      if (const bool transfers = mnemonic == "call" || mnemonic.ends_with("jmp");
          transfers && !callee_in(line).empty()) {
        calls.push_back({size, bytes, callee_in(line)});
      }
      size += static_cast<uint32_t>(bytes.size() / 2);
    }
  }
}

std::vector<ListedCall> JitListing::calls_of(std::string_view method, Bytes code) const {
  const auto candidates = methods_.find(listing_key(method, concat(code.size())));
  if (candidates == methods_.end()) {
    return {};
  }
  const std::vector<ListedCall>* found = nullptr;
  for (const std::vector<ListedCall>& calls : candidates->second) {
    if (calls.empty() ||
        !std::ranges::all_of(calls, [&](const ListedCall& call) { return matches_code(call, code); })) {
      continue;
    }
    if (found != nullptr && !std::ranges::equal(*found, calls, {}, &ListedCall::name, &ListedCall::name)) {
      return {};
    }
    found = &calls;
  }
  return found != nullptr ? *found : std::vector<ListedCall>();
}

} // namespace r2rscope
