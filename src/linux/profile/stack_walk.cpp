#include "linux/profile/stack_walk.h"

namespace r2rscope {
namespace {

constexpr int32_t stack_slot = sizeof(uint64_t);
constexpr UnwindRule at_entry{UnwindRule::Base::stack_pointer, stack_slot};
constexpr UnwindRule by_frame_pointer{UnwindRule::Base::frame_pointer, 2 * stack_slot, -2 * stack_slot};

class StackWalk {
public:
  StackWalk(const RawSample& sample, SiteFinder& sites, std::vector<uint32_t>& places)
      : sample_(sample), sites_(sites), places_(places), stack_pointer_(sample.stack_pointer),
        frame_pointer_(sample.frame_pointer) {}

  bool walk(uint32_t unknown) {
    Site site = sites_.site_at(sample_.address).value_or(Site{unknown});
    // A stub only jumps.
    if (site.rule.base == UnwindRule::Base::unknown && caller_at(read(stack_pointer_).value_or(0))) {
      site.rule = at_entry;
    }
    for (;;) {
      places_.push_back(site.place);
      if (site.rule.base == UnwindRule::Base::outermost) {
        return true;
      }
      const std::optional<uint64_t> address =
          step(site.rule.base == UnwindRule::Base::unknown ? by_frame_pointer : site.rule);
      if (!address) {
        return follow_chain(unknown);
      }
      last_return_ = *address;
      site = caller_at(*address).value_or(Site{unknown});
    }
  }

private:
  std::optional<uint64_t> read(uint64_t address) const {
    const uint64_t offset = address - sample_.stack_pointer;
    return sample_.stack.contains(offset, stack_slot) ? std::optional(sample_.stack.read<uint64_t>(offset))
                                                      : std::nullopt;
  }

  /// A call can be the last instruction of its function.
  std::optional<Site> caller_at(uint64_t return_address) { return sites_.site_at(return_address - 1); }

  /// Moves to the caller, and gives the return address. None if that is not in the copy.
  std::optional<uint64_t> step(const UnwindRule& rule) {
    const uint64_t base = rule.base == UnwindRule::Base::frame_pointer ? frame_pointer_ : stack_pointer_;
    const uint64_t cfa = base + static_cast<uint64_t>(rule.cfa_offset);
    const std::optional<uint64_t> address = cfa >= stack_pointer_ + stack_slot ? read(cfa - stack_slot) : std::nullopt;
    if (address) {
      // Compilers leave the rule in force after the register is popped.
      if (rule.saved_frame_pointer) {
        frame_pointer_ = read(cfa + static_cast<uint64_t>(*rule.saved_frame_pointer)).value_or(frame_pointer_);
      }
      stack_pointer_ = cfa;
    }
    return address;
  }

  /// The kernel's chain is of use from where it passes through our frame pointer. It does not if the innermost
  /// function kept something else in that register.
  bool follow_chain(uint32_t unknown) {
    const size_t count = sample_.user_chain.count<uint64_t>();
    size_t next = 1;
    for (uint64_t link = sample_.frame_pointer; link != frame_pointer_ && next < count; ++next) {
      link = read(link).value_or(0);
    }
    const size_t first = places_.size();
    for (; next < count; ++next) {
      places_.push_back(caller_at(sample_.user_chain.element<uint64_t>(next)).value_or(Site{unknown}).place);
    }
    // Where a thread starts, the register can hold anything.
    while (places_.size() > first && places_.back() == unknown) {
      places_.pop_back();
    }
    return !sample_.is_chain_full && (places_.size() > first || chain_has(last_return_));
  }

  bool chain_has(uint64_t return_address) const {
    for (size_t index = 1; index < sample_.user_chain.count<uint64_t>(); ++index) {
      if (sample_.user_chain.element<uint64_t>(index) == return_address) {
        return true;
      }
    }
    return false;
  }

  const RawSample& sample_;
  SiteFinder& sites_;
  std::vector<uint32_t>& places_;
  uint64_t stack_pointer_;
  uint64_t frame_pointer_;
  uint64_t last_return_ = 0;
};

} // namespace

bool walk_user_stack(const RawSample& sample, SiteFinder& sites, uint32_t unknown, std::vector<uint32_t>& places) {
  return sample.address == 0 || StackWalk(sample, sites, places).walk(unknown);
}

} // namespace r2rscope
