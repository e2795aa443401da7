#pragma once

#include "base/error.h"

#include <string>
#include <unordered_set>
#include <vector>

namespace r2rscope {

/// The problems that a piece of work survived, in the order met, each once. Not shared between threads.
class Diagnostics {
public:
  /// Keeps nothing, for work whose problems are reported by a later pass or are not the user's concern. Any thread may
  /// use it.
  static Diagnostics& unreported();

  void add(Problem problem, std::string message);
  void add(const Error& error) { add(error.problem(), error.what()); }

  /// Moves in the diagnostics of a part of the work, putting `subject: ` before each message if there is one.
  void absorb(Diagnostics& part, std::string_view subject = {});

  /// Runs `work`, recording its Error if it throws one. Returns whether it finished. A failure to write is not
  /// survived, since going on would only fail again.
  template <class Work> bool attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.problem() == Problem::output) {
        throw;
      }
      add(error);
      return false;
    }
  }

  bool empty() const { return kept_.empty(); }
  /// Past the limit. A loop over a table that is all noise may as well stop.
  bool is_full() const { return dropped_ > 0; }
  /// Those kept, and a last one that counts any beyond the limit.
  std::vector<Diagnostic> list() const;

private:
  std::vector<Diagnostic> kept_;
  std::unordered_set<std::string> seen_;
  size_t dropped_ = 0;
  bool keeps_nothing_ = false;
};

/// Runs work that can be done without. Returns false, and reports nothing, if it throws an Error.
template <class Work> bool succeeds(const Work& work) { return Diagnostics::unreported().attempt(work); }

} // namespace r2rscope
