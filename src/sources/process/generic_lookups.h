// What shared generic code asks the runtime for when its dictionary has no answer yet: a signature that the JIT's
// interface wrote (ComputeRuntimeLookupForSharedGenericToken in jitinterface.cpp).
#pragma once

#include "sources/process/identity_printer.h"
#include "sources/process/published_types.h"

namespace r2rscope {

/// As in `typeof(System.Collections.Generic.List<!0>)`. That of a type's dictionary has the dictionary's number too.
std::string name_generic_lookup(Bytes signature, bool is_of_type, PublishedTypes& types, const Contract& runtime,
                                IdentityPrinter& printer);

} // namespace r2rscope
