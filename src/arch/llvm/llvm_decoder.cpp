#include "arch/llvm/llvm_decoder.h"

#include "base/error.h"
#include "os/plugin.h"

namespace r2rscope {

std::unique_ptr<LlvmDecoder> load_llvm_decoder(const LlvmTarget& target) {
  std::unique_ptr<LlvmDecoder> decoder;
  try {
    void* make = load_plugin_symbol(R2RSCOPE_LLVM_MODULE, "r2rscope_make_llvm_decoder");
    reinterpret_cast<decltype(&r2rscope_make_llvm_decoder)>(make)(target, decoder);
  } catch (const Error& error) {
    fail(Problem::unsupported,
         "Arm and WebAssembly instructions cannot be decoded: r2rscope was built with R2RSCOPE_LLVM=OFF, or was ",
         "moved without its module (", error.what(), ')');
  }
  if (decoder == nullptr) {
    fail(Problem::unsupported, "the LLVM that r2rscope was built with cannot decode ", target.triple);
  }
  return decoder;
}

} // namespace r2rscope
