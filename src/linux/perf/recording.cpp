#include "linux/perf/recording.h"

#include "base/limits.h"

#include <fcntl.h>
#include <zstd.h>

#include <algorithm>
#include <cstdio>

namespace r2rscope::perf {
namespace {

constexpr std::array<char, 8> magic{'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'};
constexpr uint64_t pipe_header_size = 16;
/// Larger than any record, and small enough to stay in a processor's cache.
constexpr size_t window_size = size_t{1} << 18;

constexpr unsigned build_id_feature = 2;
constexpr unsigned host_name_feature = 3;
/// Offsets of records, which move. perf can do without it.
constexpr unsigned aux_index_feature = 18;
constexpr unsigned folder_feature = 24;
constexpr unsigned compression_feature = 27;

struct FileHeader {
  std::array<char, 8> signature = magic;
  uint64_t size = sizeof(FileHeader);
  uint64_t attribute_size = 0;
  FileSection attributes;
  FileSection records;
  FileSection unused;
  std::array<uint64_t, 4> features{};
};

std::string_view as_chars(const ByteWriter& writer) { return Bytes(writer.bytes()).chars(); }

std::unique_ptr<Descriptor> save_stream(const Descriptor& stream) {
  constexpr std::string_view saving = "cannot save the stream to a temporary file";
  std::string name = std::filesystem::temp_directory_path() / "r2rscope-XXXXXX";
  auto saved = std::make_unique<Descriptor>(::mkostemp(name.data(), O_CLOEXEC), Problem::output, saving);
  ::unlink(name.c_str());
  std::vector<char> buffer(window_size);
  for (ssize_t count = 0; (count = ::read(stream.number(), buffer.data(), buffer.size())) != 0;) {
    if (count < 0) {
      fail_system_call(Problem::input, "cannot read");
    }
    if (::write(saved->number(), buffer.data(), static_cast<size_t>(count)) != count) {
      fail(Problem::output, saving, "; is its disk full?");
    }
  }
  return saved;
}

RecordHeader read_header(Bytes record) {
  const auto header = record.read<RecordHeader>(0);
  if (header.size < sizeof(RecordHeader)) {
    record.fail(0, "is smaller than its own header");
  }
  return header;
}

/// The compressed records of a recording are pieces of one Zstandard stream, which is cut anywhere.
class Unpacker {
public:
  void feed(const Recording::Record& record, const std::function<void(const Recording::Record&)>& visit) {
    Bytes packed = record.bytes.from(sizeof(RecordHeader));
    if (record.header.type == RecordType::compressed_aligned) {
      packed = packed.slice(sizeof(uint64_t), packed.read<uint64_t>(0));
    }
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    for (bool may_have_more = true; may_have_more;) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), filled_};
      if (const size_t result = ZSTD_decompressStream(stream_.get(), &out, &in); ZSTD_isError(result) != 0) {
        packed.fail(0, "cannot be unpacked: ", ZSTD_getErrorName(result));
      }
      may_have_more = in.pos < in.size || out.pos == out.size;
      Bytes rest({buffer_.data(), out.pos}, "compressed perf record", packed.file_offset());
      while (rest.size() >= sizeof(RecordHeader) && read_header(rest).size <= rest.size()) {
        const RecordHeader header = read_header(rest);
        visit({header, rest.slice(0, header.size), {record.payload.offset, 0}});
        rest = rest.from(header.size);
      }
      filled_ = rest.size();
      std::memmove(buffer_.data(), rest.data(), filled_);
    }
  }

private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<uint8_t> buffer_ = std::vector<uint8_t>(window_size);
  size_t filled_ = 0;
};

[[noreturn]] void fail_folder(const std::filesystem::path& folder) {
  fail(Problem::unsupported, "is a recording in several files; join them with: perf inject -i ", folder.native(),
       " -o - > plain.data");
}

} // namespace

Recording::Recording(const std::filesystem::path& path, Diagnostics& diagnostics)
    : path_(path),
      file_(std::make_unique<Descriptor>(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC),
                                         Problem::input, "cannot open")),
      buffer_(window_size) {
  ::fstat(file_->number(), &status_);
  if (std::error_code missing; S_ISDIR(status_.st_mode) && std::filesystem::exists(path / "data", missing)) {
    fail_folder(path);
  }
  if (S_ISFIFO(status_.st_mode) || S_ISSOCK(status_.st_mode)) {
    file_ = save_stream(*file_);
    ::fstat(file_->number(), &status_);
  }
  size_ = S_ISREG(status_.st_mode) ? static_cast<uint64_t>(status_.st_size) : 0;
  const Bytes start = read(0, std::min(size_, pipe_header_size), "perf header");
  if (start.starts_with("2ELIFREP")) {
    fail(Problem::unsupported, "was recorded on a big-endian machine, for which there are no ReadyToRun images");
  }
  if (!start.starts_with({magic.data(), magic.size()})) {
    fail(Problem::wrong_input, "is not a recording made by `perf record`");
  }
  is_pipe_form_ = start.read<uint64_t>(magic.size()) == pipe_header_size;
  if (is_pipe_form_) {
    records_ = {pipe_header_size, size_ - pipe_header_size};
  } else {
    read_file_header(diagnostics);
  }
}

void Recording::require(FileSection section, const char* structure) const {
  if (section.offset > size_ || section.size > size_ - section.offset) {
    fail(Problem::damaged, structure, " at offset ", Hex{section.offset}, ": needs ", section.size,
         " bytes, but the file ends at ", Hex{size_});
  }
}

Bytes Recording::read(uint64_t offset, size_t size, const char* structure) {
  require({offset, size}, structure);
  if (offset < window_.offset || offset + size > window_.offset + window_.size) {
    buffer_.resize(std::max(buffer_.size(), size));
    window_ = {offset, 0};
    const size_t wanted = std::min<uint64_t>(std::max(window_size, size), size_ - offset);
    const ssize_t count = ::pread(file_->number(), buffer_.data(), wanted, static_cast<off_t>(offset));
    if (count < 0) {
      fail_system_call(Problem::input, "cannot read");
    }
    window_.size = static_cast<uint64_t>(count);
  }
  return Bytes(std::span(buffer_).first(window_.size), structure, window_.offset).slice(offset - window_.offset, size);
}

void Recording::read_file_header(Diagnostics& diagnostics) {
  const auto header = read(0, sizeof(FileHeader), "perf header").read<FileHeader>(0);
  read_attributes(header.attributes, header.attribute_size);
  records_ = header.records;
  require({records_.offset, 0}, "perf records");
  if (records_.size == 0 || records_.size > size_ - records_.offset) {
    diagnostics.add(Problem::damaged,
                    records_.size == 0 ? "perf did not finish writing this recording" : "the recording is cut short");
    records_.size = size_ - records_.offset;
    return;
  }
  diagnostics.attempt([&] { read_features(header.features); });
  if (features_.contains(folder_feature)) {
    fail_folder(path_.has_parent_path() ? path_.parent_path() : ".");
  }
}

void Recording::read_attributes(FileSection table, uint64_t entry_size) {
  constexpr uint64_t smallest = 64 + sizeof(FileSection);
  if (entry_size < smallest || table.size < entry_size) {
    fail(Problem::damaged, "perf header: describes no event");
  }
  uint64_t room = limits::perf_attributes;
  const auto load = [&](FileSection section, const char* structure) {
    if (section.size > room) {
      fail(Problem::limit, "the descriptions of events are larger than the limit of ", limits::perf_attributes >> 20,
           " MiB");
    }
    room -= section.size;
    const std::span<const uint8_t> bytes = read(section.offset, section.size, structure).span();
    return std::vector(bytes.begin(), bytes.end());
  };
  const std::vector<uint8_t> entries = load(table, "perf attributes");
  for (uint64_t index = 0; index < table.size / entry_size; ++index) {
    const Bytes entry = Bytes(entries).slice(index * entry_size, entry_size);
    const Bytes attribute = entry.slice(0, entry_size - sizeof(FileSection));
    attributes_.push_back({{attribute.span().begin(), attribute.span().end()},
                           load(entry.read<FileSection>(attribute.size()), "perf event ids")});
    note_attribute(attribute, Bytes(attributes_.back().ids));
  }
}

void Recording::read_features(std::span<const uint64_t> present) {
  uint64_t entry = records_.offset + records_.size;
  uint64_t total = 0;
  for (unsigned number = 0; number < present.size() * 64; ++number) {
    if (((present[number / 64] >> (number % 64)) & 1U) == 0) {
      continue;
    }
    const auto section = read(entry, sizeof(FileSection), "perf feature table").read<FileSection>(0);
    entry += sizeof(FileSection);
    require(section, "perf feature");
    total += section.size;
    if (total > size_) {
      fail(Problem::damaged, "perf feature table: its sections overlap");
    }
    note_feature(number, read(section.offset, std::min<uint64_t>(section.size, 512), "perf feature"));
    features_.emplace(number, section);
  }
}

void Recording::note_attribute(Bytes attribute, Bytes ids) {
  const SampleFields fields = SampleFields::of_attribute(attribute);
  first_fields_ = first_fields_.value_or(fields);
  if (constexpr uint64_t uses_clock = uint64_t{1} << 25; (attribute.read<uint64_t>(40) & uses_clock) != 0) {
    clock_ = attribute.read<int32_t>(92);
  }
  has_user_stacks_ = has_user_stacks_ || fields.has_user_stack();
  for (size_t index = 0; index < ids.count<uint64_t>() && fields_by_id_.size() < limits::perf_attributes / 8; ++index) {
    fields_by_id_[ids.element<uint64_t>(index)] = fields;
  }
}

void Recording::note_feature(uint64_t number, Bytes contents) {
  if (number == host_name_feature) {
    host_name_ = contents.c_string(sizeof(uint32_t));
  }
}

Recording::Record Recording::read_record(uint64_t offset) {
  const Bytes start = read(offset, sizeof(RecordHeader), "perf record");
  const RecordHeader header = read_header(start);
  Record record{header, read(offset, header.size, "perf record"), {offset + header.size, 0}};
  const Bytes body = record.bytes.from(sizeof(RecordHeader));
  switch (header.type) {
  case RecordType::aux_trace: record.payload.size = body.read<uint64_t>(0); break;
  case RecordType::tracing_data: record.payload.size = align_up(uint64_t{body.read<uint32_t>(0)}, 8); break;
  case RecordType::attribute: note_attribute(body, body.from(body.read<uint32_t>(4))); break;
  case RecordType::feature: note_feature(body.read<uint64_t>(0), body.from(8)); break;
  default: break;
  }
  const uint64_t left = records_.offset + records_.size - offset;
  if (header.size > left || record.payload.size > left - header.size) {
    record.bytes.fail(0, "runs past the end of the records");
  }
  return record;
}

void Recording::walk(const std::function<void(const Record&)>& visit, Diagnostics& diagnostics) {
  uint64_t offset = records_.offset;
  Unpacker unpacker;
  try {
    while (offset < records_.offset + records_.size) {
      const Record record = read_record(offset);
      const RecordType type = record.header.type;
      type == RecordType::compressed || type == RecordType::compressed_aligned ? unpacker.feed(record, visit)
                                                                               : visit(record);
      offset = record.payload.offset + record.payload.size;
    }
  } catch (const Error& error) {
    if (error.problem() != Problem::damaged) {
      throw;
    }
    diagnostics.add(Problem::damaged, concat(error.what(), "; the records from there on are left out"));
    records_.size = offset - records_.offset;
  }
}

std::optional<Sample> Recording::read_sample(Bytes record) const {
  SampleFields fields = first_fields_.value_or(SampleFields{});
  // Where events differ in their fields, perf has every sample start with its event's id.
  if (fields.starts_with_id()) {
    const auto found = fields_by_id_.find(record.read<uint64_t>(sizeof(RecordHeader)));
    fields = found != fields_by_id_.end() ? found->second : fields;
  }
  return fields.read(record);
}

RecordingWriter::RecordingWriter(Recording& source, OutputFile& out) : source_(source), out_(out) {
  if (source.is_pipe_form()) {
    pending_.write(magic);
    pending_.write(pipe_header_size);
    return;
  }
  pending_.zeros(sizeof(FileHeader));
  ByteWriter table;
  for (const auto& [bytes, ids] : source.attributes()) {
    table.append(bytes);
    table.write(FileSection{position(), ids.size()});
    pending_.append(ids);
  }
  attributes_ = {position(), table.size()};
  pending_.append(table.bytes());
  pending_.align(8);
  records_start_ = position();
}

void RecordingWriter::flush() {
  out_.write(as_chars(pending_));
  flushed_ += pending_.size();
  pending_.clear();
}

ByteWriter& RecordingWriter::records() {
  if (pending_.size() >= window_size) {
    flush();
  }
  return pending_;
}

void RecordingWriter::copy(const Recording::Record& record) {
  records().append(record.bytes.span());
  copy(record.payload);
}

void RecordingWriter::copy(FileSection section) {
  for (uint64_t done = 0; done < section.size; done += window_size) {
    const size_t size = std::min<uint64_t>(section.size - done, window_size);
    records().append(source_.read(section.offset + done, size, "perf data").span());
  }
}

void RecordingWriter::finish(const std::function<void(BuildIdEntry, ByteWriter&)>& edit,
                             std::span<const BuildIdEntry> added, Diagnostics& diagnostics) {
  if (source_.is_pipe_form()) {
    flush();
    return;
  }
  FileHeader header{.attribute_size = attributes_.size / source_.attributes().size(),
                    .attributes = attributes_,
                    .records = {records_start_, position() - records_start_}};
  std::map<unsigned, FileSection> features = source_.features();
  features.erase(aux_index_feature);
  features.erase(compression_feature);
  pending_.zeros(features.size() * sizeof(FileSection));
  ByteWriter table;
  for (const auto& [number, section] : features) {
    const uint64_t start = position();
    if (number == build_id_feature) {
      diagnostics.attempt([&] {
        for (uint64_t done = 0, size = 0; done < section.size; done += size) {
          size = source_.read(section.offset + done, sizeof(RecordHeader), "build id").read<RecordHeader>(0).size;
          edit(BuildIdEntry::read(source_.read(section.offset + done, size, "build id")), records());
        }
      });
      std::ranges::for_each(added, [&](const BuildIdEntry& entry) { entry.write(records()); });
    } else {
      copy(section);
    }
    table.write(FileSection{start, position() - start});
    header.features.at(number / 64) |= uint64_t{1} << (number % 64);
  }
  flush();
  out_.write_at(header.records.offset + header.records.size, as_chars(table));
  pending_.write(header);
  out_.write_at(0, as_chars(pending_));
}

} // namespace r2rscope::perf
