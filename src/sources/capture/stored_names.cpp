#include "sources/capture/stored_names.h"

#include "model/name_reader.h"

namespace r2rscope {

ShortName shorten_stored_name(std::string_view text) {
  Name name;
  parse_name(text, name);
  return shorten(name);
}

} // namespace r2rscope
