#include "sources/r2r/size/code_targets.h"

#include "arch/address_filter.h"
#include "sources/r2r/size/claim_work.h"
#include "sources/r2r/thunks.h"

#include <algorithm>
#include <memory>
#include <set>

namespace r2rscope {
namespace {

/// The addresses whose bytes are neither claimed nor padding.
class Unexplained {
public:
  Unexplained(const AddressMap& addresses, Ledger& ledger)
      : ranges_(ranges_of(addresses, ledger.file(), ledger.claim_padding())), filter_(ranges_) {}

  bool empty() const { return ranges_.empty(); }
  const AddressFilter& filter() const { return filter_; }

  bool holds(Rva rva) const {
    if (filter_.may_hold(raw(rva)) == 0) {
      return false;
    }
    const auto after = std::ranges::upper_bound(ranges_, rva, {}, &RvaRange::rva);
    return after != ranges_.begin() && (after - 1)->contains(rva);
  }

private:
  static std::vector<RvaRange> ranges_of(const AddressMap& addresses, Bytes file, const std::vector<FileRange>& gaps) {
    std::vector<RvaRange> ranges;
    uint64_t reached = 0;
    for (const AddressMap::Segment& segment : addresses.segments()) {
      const auto start = static_cast<uint64_t>(segment.bytes.data() - file.data());
      const uint64_t end = start + std::min<uint64_t>(segment.bytes.size(), UINT32_MAX - raw(segment.range.rva));
      // Segments that overlap, or map the same bytes again, could multiply the gaps.
      if (raw(segment.range.rva) < reached || ranges.size() > 2 * gaps.size()) {
        continue;
      }
      reached = raw(segment.range.rva) + (end - start);
      for (auto gap = std::ranges::upper_bound(gaps, start, {}, &FileRange::end); gap != gaps.end() && gap->start < end;
           ++gap) {
        const uint64_t first = std::max(gap->start, start);
        ranges.push_back({segment.range.rva + static_cast<uint32_t>(first - start),
                          static_cast<uint32_t>(std::min(gap->end, end) - first)});
      }
    }
    return ranges;
  }

  std::vector<RvaRange> ranges_;
  AddressFilter filter_;
};

/// Calls `take` with the bytes of each constant and jump table that the decoded code reads among the unexplained, and
/// appends the other addresses there that it refers to.
template <class Take>
void find_data(const Disassembler& code, const AddressMap& addresses, const Unexplained& unexplained, uint32_t owner,
               std::vector<Lead>& leads, const Take& take) {
  for (const JumpTable& table : code.jump_tables()) {
    if (unexplained.holds(table.rva)) {
      take(addresses.find(table.rva).clip(0, table.targets.size() * table.entry_size));
    }
  }
  for (const Instruction& instruction : code.instructions()) {
    if (instruction.use == TargetUse::none || !unexplained.holds(instruction.target)) {
      continue;
    }
    if (instruction.use == TargetUse::memory) {
      take(addresses.find(instruction.target).clip(0, code.form(instruction).data_size));
    } else {
      leads.push_back({instruction.target, instruction.use == TargetUse::address ? owner : Claim::no_owner});
    }
  }
}

/// It belongs to one thread.
class TargetFinder {
public:
  TargetFinder(const R2rImage& image, const Unexplained& unexplained, bool wants_cells)
      : image_(image), unexplained_(unexplained), wants_cells_(wants_cells) {}

  void find(const CodeBody& body, FoundClaims& found) {
    functions_.clear();
    body.for_each_function(image_.functions(), [&](uint32_t index) {
      const RvaRange range = image_.functions()[index].code;
      functions_.push_back({range.rva, image_.addresses().at(range, "code")});
    });
    if (!wants_cells_ && std::ranges::none_of(functions_, [&](const CodeRange& function) {
          return image_.architecture().instructions().may_refer_to(function, image_.addresses(), unexplained_.filter());
        })) {
      return;
    }
    if (code_ == nullptr) {
      code_ = image_.architecture().instructions().make_disassembler(image_.addresses(), {});
    }
    code_->decode(functions_);
    find_data(*code_, image_.addresses(), unexplained_, body.owner, found.leads,
              [&](Bytes data) { found.add(Claim::shared(Part::constants, data, body.owner)); });
    if (wants_cells_) {
      find_cells(body.owner, found);
    }
  }

private:
  void find_cells(uint32_t owner, FoundClaims& found) {
    cells_.clear();
    if (const Rva fixups = image_.methods().all()[owner].fixups; fixups != Rva{}) {
      decode_fixup_list(image_.addresses().at(fixups, "fixup list"), cells_);
    }
    for (const Instruction& instruction : code_->instructions()) {
      if (instruction.use == TargetUse::memory || instruction.use == TargetUse::address) {
        if (const std::optional<CellIndex> cell = image_.imports().find(instruction.target)) {
          cells_.push_back(*cell);
        }
      }
    }
    for (const CellIndex cell : cells_) {
      found.add({Part::imports, owner, {}, cell_key(image_, cell)});
    }
  }

  const R2rImage& image_;
  const Unexplained& unexplained_;
  bool wants_cells_;
  std::unique_ptr<Disassembler> code_;
  std::vector<CodeRange> functions_;
  std::vector<CellIndex> cells_;
};

/// Claims those of the leads that are thunks, and the thunks and data that those lead to.
void claim_thunks(const R2rImage& image, const Unexplained& unexplained, std::vector<Lead> leads, Ledger& ledger) {
  constexpr size_t longest_thunk = 64;
  ThunkReader reader(image);
  std::set<Rva> seen;
  while (!leads.empty()) {
    const Rva rva = image.architecture().code_address(leads.back().rva);
    leads.pop_back();
    if (!unexplained.holds(rva) || !seen.insert(rva).second) {
      continue;
    }
    if (const std::optional<ThunkReader::Thunk> thunk = reader.read(rva)) {
      // Arm's thunks are followed by the addresses that they load, and the older compiler's by one that they do not.
      const Bytes rest = image.addresses().find(rva).clip(0, longest_thunk);
      ledger.claim(Part::thunks, rest.clip(0, thunk->size));
      find_data(reader.decode({rva, thunk->size}), image.addresses(), unexplained, Claim::no_owner, leads,
                [&](Bytes data) {
                  const uint64_t distance = data.file_offset() - rest.file_offset();
                  ledger.claim(Part::thunks,
                               rest.contains(distance, data.size()) ? rest.slice(0, distance + data.size()) : data);
                });
    }
  }
}

/// Code takes the address of some data, such as the resumption table of an async method, and so does not say how large
/// it is. It reaches to the next address that is taken, or the next byte that is claimed.
void claim_unsized_data(const AddressMap& addresses, std::vector<Lead> leads, Ledger& ledger) {
  std::erase_if(leads, [](Lead lead) { return lead.owner == Claim::no_owner; });
  if (leads.empty()) {
    return;
  }
  const std::vector<FileRange> gaps = ledger.claim_padding();
  std::ranges::stable_sort(leads, std::ranges::greater(), &Lead::rva);
  for (const Lead lead : leads) {
    const Bytes rest = addresses.find(lead.rva);
    const uint64_t start = rest.file_offset() - ledger.file().file_offset();
    const auto gap = std::ranges::upper_bound(gaps, start, {}, &FileRange::end);
    if (!rest.empty() && gap != gaps.end() && gap->start <= start) {
      ledger.claim(Claim::shared(Part::constants, rest.clip(0, gap->end - start), lead.owner));
    }
  }
}

} // namespace

void claim_code_targets(const R2rImage& image, std::span<const CodeBody> bodies, std::vector<Lead> leads, unsigned jobs,
                        Ledger& ledger, Diagnostics& diagnostics) {
  const Unexplained unexplained(image.addresses(), ledger);
  if (unexplained.empty() && !ledger.tracks_owners()) {
    return;
  }
  std::vector<TargetFinder> finders;
  ClaimWork work;
  work.add(bodies.size(), 512, [&](uint32_t index, ClaimWork::Worker worker, FoundClaims& found) {
    finders[worker].find(bodies[index], found);
  });
  for (size_t count = work.workers(jobs); count > 0; --count) {
    finders.emplace_back(image, unexplained, ledger.tracks_owners());
  }
  work.run(jobs, leads, diagnostics, [&](const Claim& claim) { ledger.claim(claim); });
  diagnostics.attempt([&] { claim_thunks(image, unexplained, leads, ledger); });
  claim_unsized_data(image.addresses(), std::move(leads), ledger);
}

} // namespace r2rscope
