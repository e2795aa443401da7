#pragma once

#include "model/name.h"
#include "model/name_printer.h"
#include "sources/r2r/image.h"

namespace r2rscope {

/// Gives the names of an image's methods with their parts. Each lasts until the next call. Not shared between threads.
class MethodNamer {
public:
  explicit MethodNamer(const Image& image) : image_(image), printer_(image.modules()) {}

  const Name& name(const Method& method, MethodStyle style, NameDetail detail);
  /// Its declaration, with generic parameters in place of the arguments.
  const Name& definition(const Method& method, NameDetail detail);
  /// The assembly whose metadata names the method. Null if that is missing, or if the name is stored with the code.
  const Assembly* naming_assembly(const Method& method) const;

private:
  const Image& image_;
  NamePrinter printer_;
  TypeStore types_;
  Name name_;
};

} // namespace r2rscope
