#pragma once

// What the two sides of `diff` hold.

#include "analysis/diff/digests.h"
#include "analysis/diff/other_files.h"
#include "sources/input/given_files.h"

#include <array>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

class DiffInputs {
public:
  /// `paths` are the base's and the new side's. Throws if a side has nothing to compare.
  DiffInputs(const std::array<std::string, 2>& paths, OpenOptions options, std::span<const std::string> members,
             Diagnostics& diagnostics);

  /// What `images` point to, for the caller to keep open.
  std::vector<OpenedSource> take_opened() { return std::move(opened_); }
  /// The base's first.
  const std::vector<ComparedImage>& images() const { return images_; }
  /// Empty unless each side is a folder or a bundle.
  std::span<const OtherFile> others() const { return others_; }

private:
  /// It is compared method by method if the other side has it precompiled.
  struct IlOnlyFile {
    ComparedImage place;
    InputFile file;
  };

  void add_file(const GivenFile& given, bool is_new, Diagnostics& diagnostics);
  void add_members(const GivenFile& given, const std::shared_ptr<const Bundle>& container, bool is_new);
  void add_other(ComparedImage place, const InputFile& file, FileKind kind);
  void open_counterparts(Diagnostics& diagnostics);

  OpenOptions options_;
  std::span<const std::string> members_;
  std::vector<OpenedSource> opened_;
  std::vector<ComparedImage> images_;
  std::vector<IlOnlyFile> il_only_;
  std::vector<OtherFile> others_;
};

/// As diff(1) does, a file stands against its namesake in a folder. But a bundle is a whole app, and its namesake
/// among the files of one is only the host.
std::string namesake_in(const std::string& folder, const std::string& file);

} // namespace r2rscope
