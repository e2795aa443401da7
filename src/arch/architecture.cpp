#include "arch/architecture.h"

#include "arch/arm32/arm32.h"
#include "arch/arm64/arm64.h"
#include "arch/x64/x64.h"
#include "arch/x86/x86.h"
#include "base/ascii.h"
#include "base/names.h"

#include <algorithm>
#include <array>

namespace r2rscope {

Register Architecture::register_named(std::string_view name) const {
  const auto found = std::ranges::find(traits_.register_names, lower_case(name));
  return found == traits_.register_names.end()
             ? Register::none
             : make_register(static_cast<uint32_t>(found - traits_.register_names.begin()));
}

UnwindExtent UnwindSupport::measure_unwind(Bytes record, const Target& target) const {
  const Unwind unwind = decode_unwind(record, target);
  return {unwind.size, unwind.personality};
}

std::vector<uint8_t> GcSupport::encode_gc(const GcInfo& /*info*/, Bytes /*original*/, const Target& target) const {
  fail(Problem::unsupported, "the GC info of ", target.architecture->traits().name,
       " cannot be encoded from its slots and their liveness");
}

Target target_of_machine(uint16_t machine) {
  const std::array architectures{&x64::architecture(), &x86::architecture(), &arm64::architecture(),
                                 &arm32::architecture()};
  constexpr auto undecoded = std::to_array<NamedValue>({{0x5064, "riscv64"}, {0x6264, "loongarch64"}});
  for (const OperatingSystem& os : operating_systems()) {
    for (const Architecture* architecture : architectures) {
      if ((architecture->traits().coff_machine ^ os.machine_mask) == machine) {
        return {architecture, &os, {}};
      }
    }
    if (const std::string_view name = find_name(undecoded, machine ^ os.machine_mask); !name.empty()) {
      return {nullptr, &os, {}, name};
    }
  }
  return {};
}

uint16_t machine_of_macho_cpu(uint32_t cpu) {
  switch (cpu) {
  case 0x01000007: return 0xc020;
  case 0x0100000c: return 0xec20;
  default: return 0;
  }
}

} // namespace r2rscope
