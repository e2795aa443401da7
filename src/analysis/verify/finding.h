#pragma once

// What verifying an image can find. docs/verify.md says what each code means.

#include "base/address_map.h"
#include "base/diagnostics.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

enum class Severity : uint8_t {
  /// A known fault of Microsoft's compilers, which the runtime does not depend on, or something that was not checked.
  note,
  /// Evidence, not proof, that the code was not compiled from the IL beside it.
  suspect,
  /// The image contradicts itself.
  error,
};

enum class Check : uint8_t {
  table_damaged,
  table_out_of_range,
  table_overlap,
  table_unsorted,
  function_unowned,
  signature_unresolved,
  code_undecoded,
  branch_off_instruction,
  prolog_mismatch,
  probe_without_unwind,
  safepoint_without_call,
  safepoint_after_tail_call,
  bound_off_instruction,
  range_off_instruction,
  region_off_instruction,
  variable_outside_frame,
  slot_outside_frame,
  offsets_undivided,
  il_invalid,
  bound_off_il,
  call_unexplained,
  string_unexplained,
  round_trip,
};

std::string_view check_code(Check check);
Severity severity_of(Check check);
std::string_view severity_name(Severity severity);

struct Finding {
  Check check{};
  /// Escaped. Empty if the finding is about no one method.
  std::string method;
  Rva rva{};
  std::string message;
};

class Findings {
public:
  /// Later findings are of this method. The name must last until the next call.
  void set_method(std::string_view name) { method_ = name; }

  template <class... Parts> [[gnu::cold, gnu::noinline]] void add(Check check, Rva rva, const Parts&... parts) {
    keep(check, rva, concat(parts...));
  }
  /// Takes over what a decoder could not read, and leaves `problems` empty.
  void absorb(Check check, Rva rva, Diagnostics& problems);

  /// Runs `work`, and makes a finding of its Error if it throws one.
  template <class Work> void attempt(Check check, Rva rva, const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      add(check, rva, error.what());
    }
  }

  /// Appends them to `all`, and keeps none.
  void move_to(std::vector<Finding>& all);

private:
  void keep(Check check, Rva rva, std::string message);

  /// Of all that it has kept, including those since moved on.
  size_t bytes_ = 0;
  std::string_view method_;
  std::vector<Finding> list_;
};

} // namespace r2rscope
