#pragma once

// What a PDB adds to a dump.

#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/method_body.h"
#include "output/sink.h"

namespace r2rscope {

/// Adds a point's file and lines to the record that is open.
void describe_point(Sink& sink, const SequencePoint& point);

/// The `source` member of a method that has a PDB.
void dump_source(Sink& sink, const CodeSource& image, const MethodBody& body, Diagnostics& diagnostics);

} // namespace r2rscope
