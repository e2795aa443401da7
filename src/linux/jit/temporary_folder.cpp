#include "linux/jit/temporary_folder.h"

#include "base/escape.h"
#include "os/posix/descriptor.h"

#include <cstdlib>

namespace r2rscope {

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "r2rscope-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) {
    fail_system_call(Problem::output, concat("cannot make the folder ", Escaped{name}));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

} // namespace r2rscope
