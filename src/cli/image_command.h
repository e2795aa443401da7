#pragma once

#include "analysis/search/select_methods.h"
#include "cli/command.h"
#include "cli/document.h"
#include "cli/mibc_input.h"
#include "cli/references_option.h"
#include "cli/tier_option.h"
#include "report/method_reports.h"

#include <optional>
#include <string>
#include <vector>

namespace r2rscope::cli {

/// Throws, naming the option, for a text that is not a hexadecimal address.
std::vector<uint64_t> parse_addresses(std::string_view option, const std::vector<std::string>& texts);

/// Says on standard error that a query selects nothing, and what comes nearest.
void print_no_match(std::span<const OpenedSource> images, const MethodQuery& query);

/// A command of the form `NAME INPUT [PATTERN]`.
class ImageCommand : public Command {
public:
  std::vector<Option> options() final;
  Exit run() final;

protected:
  virtual void add_options(std::vector<Option>& /*options*/) {}
  virtual bool takes_pattern() const { return true; }
  /// Whether text starts with the image's header.
  virtual bool shows_header() const { return false; }
  /// Whether a run without a pattern means every method, and not none.
  virtual bool selects_all() const { return true; }
  virtual std::vector<Method> select(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics) {
    return find_methods(image, query, diagnostics);
  }
  /// Says on standard error why nothing was selected.
  virtual void explain_no_methods(std::span<const OpenedSource> images, const MethodQuery& query);
  virtual void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) = 0;

  /// For a command that also takes a MIBC profile as its input.
  virtual std::optional<ProfileDetail> profile_detail() const { return std::nullopt; }
  /// Addresses that the command's own options select methods by, as `--rva` does.
  virtual std::vector<uint64_t> selected_addresses() { return {}; }

  bool has_query() const { return request_.has_query(); }
  const MethodQuery& query() const { return request_.query; }
  bool is_json() const { return document_.format == "json"; }
  void allow_format(std::string name) { document_.formats.push_back(std::move(name)); }
  std::string& format() { return document_.format; }
  /// Allows `--format html`, for a page whose data is the JSON document. Its title follows the input's name.
  void allow_page(HtmlPage page) {
    allow_format("html");
    document_.page = std::move(page);
  }
  SinkOptions& sink_options() { return document_.sink; }

private:
  Exit describe_input(Sink& sink, Diagnostics& diagnostics);
  void read_arguments();

  SelectionRequest request_;
  SelectionResult selected_;
  std::vector<std::string> addresses_;
  std::vector<std::string> keywords_;
  std::vector<std::string> functions_;
  ReferencesOption references_;
  TierOption tier_;
  std::vector<std::string> pdbs_;
  bool ignores_pdbs_ = false;
  DocumentArguments document_;
};

/// The `--offsets` option.
class OffsetsOption {
public:
  void add(std::vector<Option>& options) {
    options.push_back({"--offsets",
                       "IL_000c, or the JIT's INLRT @ 0x00C[E-] and inlinees (default: jit for a capture)",
                       &typed_,
                       "",
                       {"il", "jit"}});
  }

  OffsetStyle style() const {
    const OffsetStyle named = typed_ == "jit" ? OffsetStyle::jit : OffsetStyle::il;
    return typed_.empty() ? OffsetStyle::natural : named;
  }

private:
  std::string typed_;
};

/// A pair of flags, `--x` and `--no-x`, for a part of the output that is on unless `--bare` is given.
class Switches {
public:
  /// `other_names` are further spellings, each after a comma.
  void add(std::vector<Option>& options, const std::string& name, const std::string& help, bool& target,
           std::string_view other_names = {});
  void add_bare(std::vector<Option>& options, const std::string& help);
  /// Call it once the arguments are parsed. `bare` is as if `--bare` had been given.
  void apply(bool bare = false) const;

private:
  struct Switch {
    bool* target = nullptr;
    std::optional<bool> chosen;
  };

  std::vector<Switch> switches_;
  bool bare_ = false;
};

} // namespace r2rscope::cli
