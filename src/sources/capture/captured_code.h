#pragma once

#include "base/diagnostics.h"
#include "formats/capture/capture.h"
#include "formats/pdb/portable_pdb.h"
#include "model/code_source.h"
#include "model/samples.h"
#include "sources/capture/capture_layout.h"

#include <memory>
#include <vector>

namespace r2rscope {

/// A JIT capture. Its assemblies are numbered from 1, and 0 is for methods that belong to none.
class CapturedCode final : public CodeSource {
public:
  /// Throws if nothing of it can be read.
  static std::unique_ptr<const CapturedCode> open(const InputFile& file, const OpenOptions& options,
                                                  Diagnostics& diagnostics);
  /// Whether this process has opened any capture. The JIT folds values into code, and those can be secrets.
  static bool any_was_opened();

  CapturedCode(const InputFile& file, Capture records, CaptureLayout layout, const OpenOptions& options,
               Diagnostics& diagnostics);

  const Capture& records() const { return records_; }
  const CapturedBody& body(const Method& method) const { return records_.bodies[body_of_function_[method.function]]; }
  const CapturedMethod& method(const Method& method) const { return records_.method(body(method).method); }
  /// From the method's PDB if that is at hand, and otherwise what was kept of it.
  void read_source(const CapturedMethod& method, MethodSource& source) const;

  const SourceTraits& traits() const override;
  std::unique_ptr<BodyDecoder> make_decoder() const override;
  std::unique_ptr<References> make_references() const override;
  void claim_bytes(Ledger& ledger, unsigned jobs, Diagnostics& diagnostics) const override;
  Bytes constants_at(Rva rva) const override;
  MemberReference instance_of(const Method& method, TypeStore& types) const override;
  std::optional<Compilation> compilation_of(const Method& method) const override;
  const Samples* samples() const override { return samples_ ? &*samples_ : nullptr; }
  std::optional<Rva> rva_of(uint64_t address) const override;

private:
  Capture records_;
  std::vector<uint32_t> body_of_function_;
  std::vector<Document> documents_;
  std::optional<Samples> samples_;
};

/// Null for any other source.
inline const CapturedCode* as_capture(const CodeSource& source) { return dynamic_cast<const CapturedCode*>(&source); }

Version version_of(const CapturedRuntime& runtime);
/// Has no architecture if we do not know the machine.
Target target_of(const CapturedRuntime& runtime);

} // namespace r2rscope
