#pragma once

// The `methods` member of a document, in its three depths.

#include "analysis/listing/listing.h"
#include "analysis/search/select_methods.h"
#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/method_body.h"
#include "output/sink.h"
#include "report/method_loop.h"

#include <string_view>
#include <vector>

namespace r2rscope {

struct DumpOptions {
  bool unwind = true;
  bool bounds = true;
  bool variables = true;
  bool gc = true;
  bool clauses = true;
  bool fixups = true;
  /// What a PDB says.
  bool lines = true;
  /// Also the stored bytes of the code and of each table.
  bool raw = false;
  /// Also the stored signature of each fixup.
  bool signatures = false;
  /// Where to say what the collector would see.
  std::vector<uint64_t> gc_states;
};

/// Fills the list that is open in `sink` from the methods of each image in turn.
void describe_each_image(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics,
                         const std::function<MethodDescriber(const MethodSelection::OfImage&)>& make_describer);

/// Into the record that is open.
void describe_method_row(Sink& sink, const MethodSelection::OfImage& part, const MethodBody& body);
void describe_method_list(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics);
void describe_listings(Sink& sink, const MethodSelection& selection, const ListingOptions& options,
                       Diagnostics& diagnostics);
void describe_method_tables(Sink& sink, const MethodSelection& selection, const DumpOptions& options,
                            Diagnostics& diagnostics);

} // namespace r2rscope
