#pragma once

// A perf recording as a stream of records. In the file form, a header points to the attributes and the records, and
// "features" such as the table of build ids follow the records. In the pipe form those are records too.

#include "base/diagnostics.h"
#include "linux/perf/records.h"
#include "os/output_file.h"
#include "os/posix/descriptor.h"

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

namespace r2rscope::perf {

struct FileSection {
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// Holds only a window of the file in memory.
class Recording {
public:
  struct Record {
    RecordHeader header;
    /// Valid until the next read.
    Bytes bytes;
    /// Trace data, which follows the record but is not counted in its size.
    FileSection payload;
  };

  struct Attribute {
    std::vector<uint8_t> bytes;
    std::vector<uint8_t> ids;
  };

  /// `-` is standard input. A pipe is first saved to a temporary file.
  Recording(const std::filesystem::path& path, Diagnostics& diagnostics);

  const struct stat& status() const { return status_; }
  bool is_pipe_form() const { return is_pipe_form_; }
  FileSection records() const { return records_; }
  const std::vector<Attribute>& attributes() const { return attributes_; }
  /// By number.
  const std::map<unsigned, FileSection>& features() const { return features_; }

  /// These are complete once the records have been walked. The name is empty if the recording lacks it.
  const std::string& host_name() const { return host_name_; }
  bool has_user_stacks() const { return has_user_stacks_; }

  /// Compressed records are unpacked.
  /// The first record that is damaged, or for which `visit` finds damage, is reported and ends this walk and later
  /// ones.
  void walk(const std::function<void(const Record&)>& visit, Diagnostics& diagnostics);
  std::optional<Sample> read_sample(Bytes record) const;
  uint64_t time_of(const Mapping& mapping) const {
    return first_fields_.value_or(SampleFields{}).time_in(mapping.trailer);
  }
  /// The POSIX clock that its times are of; none for the kernel's own.
  std::optional<int> clock() const { return clock_; }
  /// Valid until the next read.
  Bytes read(uint64_t offset, size_t size, const char* structure);

private:
  void read_file_header(Diagnostics& diagnostics);
  void read_attributes(FileSection table, uint64_t entry_size);
  void read_features(std::span<const uint64_t> present);
  void note_attribute(Bytes attribute, Bytes ids);
  void note_feature(uint64_t number, Bytes contents);
  Record read_record(uint64_t offset);
  void require(FileSection section, const char* structure) const;

  std::filesystem::path path_;
  std::unique_ptr<Descriptor> file_;
  struct stat status_{};
  uint64_t size_ = 0;
  std::vector<uint8_t> buffer_;
  FileSection window_;

  bool is_pipe_form_ = false;
  FileSection records_;
  std::vector<Attribute> attributes_;
  std::map<unsigned, FileSection> features_;
  std::optional<SampleFields> first_fields_;
  std::unordered_map<uint64_t, SampleFields> fields_by_id_;
  std::string host_name_;
  std::optional<int> clock_;
  bool has_user_stacks_ = false;
};

/// Writes a recording that has another's form, attributes and features.
class RecordingWriter {
public:
  /// Unless the form is a pipe's, `out` must be able to seek.
  RecordingWriter(Recording& source, OutputFile& out);

  /// Append whole records to it.
  ByteWriter& records();
  void copy(const Recording::Record& record);
  /// If the source has a table of build ids, `edit` writes what is to replace each entry, and `added` follows them.
  void finish(const std::function<void(BuildIdEntry, ByteWriter&)>& edit, std::span<const BuildIdEntry> added,
              Diagnostics& diagnostics);

private:
  uint64_t position() const { return flushed_ + pending_.size(); }
  void flush();
  void copy(FileSection section);

  Recording& source_;
  OutputFile& out_;
  ByteWriter pending_;
  uint64_t flushed_ = 0;
  FileSection attributes_;
  uint64_t records_start_ = 0;
};

} // namespace r2rscope::perf
