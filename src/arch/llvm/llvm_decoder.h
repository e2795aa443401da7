#pragma once

// One instruction at a time through LLVM's MC layer. LLVM lives in a module of its own (llvm_module.cpp), which sees
// nothing of r2rscope but this header.

#include <r2rscope/register.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace r2rscope {

struct LlvmTarget {
  const char* triple = nullptr;
  const char* features = nullptr;
  /// Our number for the register that LLVM calls `name`; `none` for one that is only part of ours, or is not ours.
  Register (*register_named)(std::string_view name) = nullptr;
  /// LLVM's number for it. On x86, 0 is AT&T's and 1 is Intel's.
  unsigned syntax = 0;
};

struct LlvmInstruction {
  /// The mnemonic, a space and the operands.
  std::string text;
  RegisterSet reads = 0;
  RegisterSet writes = 0;
};

/// Not shared between threads.
class LlvmDecoder {
public:
  LlvmDecoder() = default;
  LlvmDecoder(const LlvmDecoder&) = delete;
  LlvmDecoder(LlvmDecoder&&) = delete;
  LlvmDecoder& operator=(const LlvmDecoder&) = delete;
  LlvmDecoder& operator=(LlvmDecoder&&) = delete;
  virtual ~LlvmDecoder() = default;

  /// False unless `bytes` are exactly one instruction. A Thumb `it` changes how the next calls decode.
  virtual bool decode(std::span<const uint8_t> bytes, LlvmInstruction& instruction) = 0;
  /// Returns the size of the instruction that `bytes` start with, or 0 if there is none.
  virtual size_t decode_first(std::span<const uint8_t> bytes, LlvmInstruction& instruction) = 0;
};

/// The module's one export. Leaves `decoder` null if LLVM lacks the target.
extern "C" [[gnu::visibility("default")]] void r2rscope_make_llvm_decoder(const LlvmTarget& target,
                                                                          std::unique_ptr<LlvmDecoder>& decoder);

/// Throws an Error if the module is not there.
std::unique_ptr<LlvmDecoder> load_llvm_decoder(const LlvmTarget& target);

} // namespace r2rscope
