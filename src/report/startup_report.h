#pragma once

#include "analysis/startup/startup.h"
#include "output/sink.h"

#include <span>
#include <string>

namespace r2rscope {

struct StartupView {
  const Startup* startup = nullptr;
  /// Rows in each ranking but that of the causes.
  size_t top = 0;
  /// Of its gate.
  std::span<const std::string> failures;
};

/// Every body, for JSON.
void describe_startup(Sink& sink, const StartupView& view);
void describe_startup_tables(Sink& sink, const StartupView& view);
void print_startup_markdown(Sink& sink, const StartupView& view);

} // namespace r2rscope
