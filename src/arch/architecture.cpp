#include "arch/architecture.h"

#include "arch/x64/x64.h"

#include <array>

namespace r2rscope {

std::string_view Architecture::register_name(Register reg) const {
  if (reg == Register::ambient_sp) {
    return "ambient_sp";
  }
  return raw(reg) < traits_.register_names.size() ? traits_.register_names[raw(reg)] : "?";
}

Target target_of_machine(uint16_t machine) {
  const std::array architectures{&x64::architecture()};
  for (const OperatingSystem& os : operating_systems()) {
    for (const Architecture* architecture : architectures) {
      if ((architecture->traits().coff_machine ^ os.machine_mask) == machine) {
        return {architecture, &os, {}};
      }
    }
  }
  return {};
}

} // namespace r2rscope
