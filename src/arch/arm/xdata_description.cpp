#include "arch/arm/xdata.h"

#include <algorithm>
#include <utility>

namespace r2rscope::arm {
namespace {

class XdataDescriber {
public:
  XdataDescriber(const Xdata& xdata, const XdataFormat& format, Bytes record)
      : xdata_(xdata), format_(format), record_(record.as("unwind info")) {}

  Unwind describe() {
    describe_prolog();
    unwind_.epilogs.reserve(xdata_.scopes.size());
    for (const EpilogScope& scope : xdata_.scopes) {
      describe_epilog(scope);
    }
    if (xdata_.final_epilog) {
      const uint32_t size = instruction_bytes(sequence_from(*xdata_.final_epilog));
      describe_epilog({xdata_.function_size - size, *xdata_.final_epilog});
    }
    describe_header();
    return std::move(unwind_);
  }

private:
  using Operations = std::span<const Operation>;

  const OpFormat& format_of(const Operation& operation) const { return format_.ops[operation.op]; }

  /// Up to and including its end. The runtime also stops where the codes run out.
  Operations sequence_from(size_t first) const {
    const Operations rest = std::span(xdata_.operations).subspan(first);
    const auto last = std::ranges::find_if(
        rest, [&](const Operation& each) { return format_of(each).ending == OpFormat::Ending::last; });
    return {rest.begin(), last == rest.end() ? last : last + 1};
  }

  uint32_t sum(Operations operations, uint8_t OpFormat::* size) const {
    uint32_t total = 0;
    for (const Operation& operation : operations) {
      total += format_of(operation).*size;
    }
    return total;
  }

  uint32_t instruction_bytes(Operations operations) const { return sum(operations, &OpFormat::instruction_size); }

  /// Takes the operations in the order that a prolog runs them, since one can continue from the one before.
  template <class OffsetOf> std::vector<UnwindCode> codes_of(Operations operations, const OffsetOf& offset_of) const {
    std::vector<UnwindCode> codes;
    codes.reserve(operations.size());
    for (size_t index = operations.size(); index-- > 0;) {
      if (const OpFormat& op = format_of(operations[index]); op.instruction_size > 0) {
        UnwindCode code{offset_of(index, op.instruction_size), op.name};
        format_.explain(operations[index], codes.empty() ? nullptr : &codes.back(), code);
        codes.push_back(code);
      }
    }
    std::ranges::reverse(codes);
    return codes;
  }

  void describe_prolog() {
    Operations prolog = sequence_from(0);
    // An end stands for the return, which only an epilog has.
    if (!prolog.empty() && format_of(prolog.back()).ending == OpFormat::Ending::last) {
      prolog = prolog.first(prolog.size() - 1);
    }
    const auto inherit = std::ranges::find_if(
        prolog, [&](const Operation& each) { return format_of(each).ending == OpFormat::Ending::inherit; });
    const auto own = xdata_.is_fragment ? 0 : static_cast<size_t>(inherit - prolog.begin());
    unwind_.is_fragment = xdata_.is_fragment || inherit != prolog.end();
    unwind_.codes = codes_of(prolog, [&](size_t index, uint32_t size) { return index < own ? covered_ += size : 0; });
    if (covered_ > xdata_.function_size) {
      record_.fail(0, "has a prolog longer than its function");
    }
    prolog_size_ = covered_;
  }

  void describe_epilog(const EpilogScope& scope) {
    const Operations operations = sequence_from(scope.first_operation);
    const uint32_t size = instruction_bytes(operations);
    // Keeping epilogs apart also bounds the work, since any number of them can share their operations.
    if (scope.start < covered_ || uint64_t{scope.start} + size > xdata_.function_size || size == 0) {
      record_.fail(0, "has an epilog at ", Hex{scope.start}, " that is empty, out of order or outside its function");
    }
    covered_ = scope.start + size;
    uint32_t end = covered_;
    unwind_.epilogs.push_back(
        {scope.start, size, sum(std::span(xdata_.operations).first(scope.first_operation), &OpFormat::size),
         scope.condition == EpilogScope::always ? std::nullopt : std::optional(scope.condition),
         codes_of(operations, [&](size_t /*index*/, uint32_t each) { return std::exchange(end, end - each); })});
  }

  void describe_header() {
    static constexpr Key length_key{"function_length", "FunctionLength"};
    static constexpr Key prolog_key{"prolog_size", "SizeOfProlog", Style::hex4};
    static constexpr Key fragment_key{"fragment", "Fragment"};
    static constexpr Key extended_key{"extended", "ExtendedHeader"};
    static constexpr Key final_key{"epilog_in_header", "EpilogInHeader"};
    static constexpr Key epilogs_key{"epilog_count", "EpilogCount"};
    static constexpr Key words_key{"code_words", "CodeWords"};
    const uint32_t code_words = align_up(sum(xdata_.operations, &OpFormat::size), 4) / 4;
    unwind_.header = {
        Property::number(length_key, xdata_.function_size),
        Property::number(prolog_key, prolog_size_, "prolog size"),
        Property::number(epilogs_key, static_cast<int64_t>(unwind_.epilogs.size()), "epilogs"),
        Property::number(words_key, code_words),
        Property::flag(final_key, xdata_.final_epilog.has_value()),
        Property::flag(extended_key, xdata_.is_extended),
        Property::flag(fragment_key, unwind_.is_fragment, unwind_.is_fragment ? "continues an earlier frame" : ""),
    };
    unwind_.personality = xdata_.personality;
    unwind_.size = 4 * ((xdata_.is_extended ? 2 : 1) + static_cast<uint32_t>(xdata_.scopes.size()) + code_words +
                        (xdata_.personality ? 1 : 0));
  }

  const Xdata& xdata_;
  const XdataFormat& format_;
  Bytes record_;
  Unwind unwind_;
  uint32_t prolog_size_ = 0;
  /// Where the prolog or the latest epilog ends.
  uint32_t covered_ = 0;
};

} // namespace

Unwind describe(const Xdata& xdata, const XdataFormat& format, Bytes record) {
  return XdataDescriber(xdata, format, record).describe();
}

} // namespace r2rscope::arm
