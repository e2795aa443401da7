#pragma once

// The fuzz targets. Each takes any bytes. An Error is a fine answer; any other exception, a sanitizer's report, a
// broken promise, or too much time or memory is a finding. tests/fuzz_seeds.py cuts inputs of each target's form from
// the samples.

#include "arch/architecture.h"
#include "base/diagnostics.h"
#include "os/input_file.h"

#include <filesystem>
#include <string_view>

namespace r2rscope::fuzz {

void pe(Bytes input);
void metadata(Bytes input);
void pdb(Bytes input);
void il(Bytes input);
void bundle(Bytes input);
void archive(Bytes input);
void mibc(Bytes input);
void nettrace(Bytes input);
void perf_data(Bytes input);
void core(Bytes input);
/// Its input changes the dump that the seeds come with, which must be in the current folder.
void process(Bytes input);
void wasm(Bytes input);
void capture(Bytes input);
void pipeline(Bytes input);

/// The first byte of these is for `target_of`.
void signature(Bytes input);
void debug_info(Bytes input);
void unwind(Bytes input);
void gc_info(Bytes input);
/// The first byte of this is a section's number.
void section(Bytes input);

/// Two bits of architecture, one that means Windows, and five of major version.
Target target_of(uint8_t selector);

/// Runs `work`, and ignores its Error.
template <class Work> bool attempt(const Work& work) { return Diagnostics().attempt(work); }

/// Aborts, saying what was promised.
void require(bool kept, std::string_view promise);

/// A copy of exactly that size, so that the sanitizer sees a read past its end.
InputFile file_of(Bytes input);
std::filesystem::path samples();
/// A folder that lasts as long as the process.
const std::filesystem::path& scratch_folder();

} // namespace r2rscope::fuzz
