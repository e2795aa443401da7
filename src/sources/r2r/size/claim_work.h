#pragma once

// Finding structures is most of the work, and is done on every core. They are claimed in one order whatever the number.

#include "base/diagnostics.h"
#include "base/ordered_map.h"
#include "model/size/ledger.h"
#include "os/processors.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <vector>

namespace r2rscope {

/// An address that something refers to, where a thunk or data of unknown size may start.
struct Lead {
  Rva rva{};
  /// Set only if the owner's code takes the address.
  uint32_t owner = Claim::no_owner;
};

/// What one piece of work found.
struct FoundClaims {
  std::vector<Claim> claims;
  std::vector<Lead> leads;
  Diagnostics problems;

  void add(const Claim& claim) { claims.push_back(claim); }

  void add_lead(Rva rva) {
    if (leads.empty() || leads.back().rva != rva) {
      leads.push_back({rva});
    }
  }
};

class ClaimWork {
public:
  /// Below `workers()`, and never the same for two calls at once.
  using Worker = size_t;

  /// Adds a call of `find(index, worker, found)` for each index below `count`. If one throws, the others go on.
  template <class Find> void add(size_t count, size_t piece_length, Find find) {
    for (size_t first = 0; first < count; first += piece_length) {
      pieces_.emplace_back([=](Worker worker, FoundClaims& found) {
        for (size_t index = first; index < std::min(count, first + piece_length) && !found.problems.is_full();
             ++index) {
          found.problems.attempt([&] { find(static_cast<uint32_t>(index), worker, found); });
        }
      });
    }
  }

  size_t workers(unsigned jobs) const { return Schedule(pieces_.size(), thread_count(jobs)).workers(); }

  /// Gives `take` each claim in order, and appends the leads.
  template <class Take>
  void run(unsigned jobs, std::vector<Lead>& leads, Diagnostics& diagnostics, const Take& take) const {
    std::atomic<Worker> started = 0;
    const auto make_worker = [&] {
      return [&, worker = started++](size_t piece, FoundClaims& found) { pieces_[piece](worker, found); };
    };
    ordered_map<FoundClaims>({pieces_.size(), thread_count(jobs)}, make_worker,
                             [&](size_t /*piece*/, FoundClaims& found) {
                               std::ranges::for_each(found.claims, take);
                               leads.insert(leads.end(), found.leads.begin(), found.leads.end());
                               diagnostics.absorb(found.problems);
                               found.claims.clear();
                               found.leads.clear();
                             });
  }

private:
  std::vector<std::function<void(Worker, FoundClaims&)>> pieces_;
};

} // namespace r2rscope
