// The numbers are those of the fields in profile.proto, of google/pprof.

#include "base/deflate.h"
#include "base/escape.h"
#include "report/profile/profile_report.h"

#include <protozero/pbf_writer.hpp>

#include <ratio>
#include <unordered_map>

namespace r2rscope {
namespace {

using protozero::pbf_writer;

class PprofWriter {
public:
  explicit PprofWriter(const Profile& profile)
      : profile_(profile), samples_(*profile.samples), period_(std::nano::den / samples_.frequency) {}

  std::string write() && {
    enum Field : uint8_t {
      sample_type = 1,
      string_table = 6,
      duration_nanos = 10,
      period_type = 11,
      period = 12,
      comment = 13
    };
    string_number("");
    add_value_type(sample_type, "samples", "count");
    add_value_type(sample_type, "cpu", "nanoseconds");
    add_value_type(period_type, "cpu", "nanoseconds");
    out_.add_uint64(period, period_);
    out_.add_uint64(duration_nanos, samples_.milliseconds * std::micro::den);
    out_.add_uint64(comment, string_number(concat(samples_.lost, " samples were lost")));
    add_mapping();
    for (size_t place = 0; place < samples_.places.size(); ++place) {
      add_location(place);
    }
    for (const CapturedStack& stack : samples_.stacks) {
      add_sample(stack);
    }
    add_functions();
    for (const std::string* text : strings_) {
      out_.add_string(string_table, *text);
    }
    return std::move(bytes_);
  }

private:
  static constexpr uint64_t only_mapping = 1;

  uint64_t string_number(std::string_view text) {
    const auto [entry, is_new] = string_numbers_.try_emplace(concat(Escaped{text}), strings_.size());
    if (is_new) {
      strings_.push_back(&entry->first);
    }
    return entry->second;
  }

  void add_value_type(uint32_t field, std::string_view type, std::string_view unit) {
    pbf_writer value_type(out_, field);
    value_type.add_uint64(1, string_number(type));
    value_type.add_uint64(2, string_number(unit));
  }

  /// It tells pprof that nothing is left for it to look up.
  void add_mapping() {
    enum Field : uint8_t {
      mapping = 3,
      id = 1,
      has_functions = 7,
      has_filenames = 8,
      has_line_numbers = 9,
      has_inline_frames = 10
    };
    pbf_writer out(out_, mapping);
    out.add_uint64(id, only_mapping);
    for (const Field flag : {has_functions, has_filenames, has_line_numbers, has_inline_frames}) {
      out.add_bool(flag, true);
    }
  }

  void add_location(size_t place) {
    enum Field : uint8_t { location = 4, id = 1, mapping_id = 2, line = 4, function_id = 1, line_number = 2 };
    pbf_writer out(out_, location);
    out.add_uint64(id, place + 1);
    out.add_uint64(mapping_id, only_mapping);
    for (const Profile::Frame& frame : profile_.frames_of_place[place]) {
      // In pprof the file goes with the function.
      const uint64_t file = string_number(frame.document != nullptr ? frame.document->file_name()
                                                                    : profile_.functions[frame.function].library);
      pbf_writer entry(out, line);
      entry.add_uint64(function_id,
                       functions_.try_emplace({frame.function, file}, functions_.size() + 1).first->second);
      entry.add_uint64(line_number, frame.line);
    }
  }

  void add_sample(const CapturedStack& stack) {
    enum Field : uint8_t {
      sample = 2,
      location_id = 1,
      value = 2,
      label = 3,
      label_key = 1,
      label_text = 2,
      label_number = 3
    };
    pbf_writer out(out_, sample);
    {
      protozero::packed_field_uint64 locations(out, location_id);
      for (uint32_t frame = stack.frame; frame != CapturedFrame::none; frame = samples_.frames[frame].caller) {
        locations.add_element(uint64_t{samples_.frames[frame].place} + 1);
      }
    }
    const std::array<uint64_t, 2> values{stack.samples, stack.samples * period_};
    out.add_packed_uint64(value, values.begin(), values.end());

    const auto add_label = [&](std::string_view name, Field field, uint64_t number) {
      pbf_writer entry(out, label);
      entry.add_uint64(label_key, string_number(name));
      entry.add_uint64(field, number);
    };
    add_label("thread", label_text, string_number(samples_.threads[stack.thread].name));
    add_label("thread id", label_number, samples_.threads[stack.thread].id);
    if (bytes_.size() > limits::inflated_size) {
      fail(Problem::limit, "as pprof it is larger than the limit of ", limits::inflated_size >> 30, " GiB");
    }
  }

  void add_functions() {
    enum Field : uint8_t { function = 5, id = 1, name = 2, filename = 4 };
    for (const auto& [key, number] : functions_) {
      pbf_writer out(out_, function);
      out.add_uint64(id, number);
      out.add_uint64(name, string_number(profile_.functions[key.first].name));
      out.add_uint64(filename, key.second);
    }
  }

  const Profile& profile_;
  const Samples& samples_;
  uint64_t period_;
  std::string bytes_;
  pbf_writer out_{bytes_};
  std::unordered_map<std::string, uint64_t> string_numbers_;
  std::vector<const std::string*> strings_;
  /// By our function and the string of its file.
  std::map<std::pair<uint32_t, uint64_t>, uint64_t> functions_;
};

} // namespace

void write_pprof(Sink& sink, const Profile& profile) {
  const std::vector<uint8_t> packed = gzip(PprofWriter(profile).write());
  sink.verbatim(Bytes(packed).chars());
}

} // namespace r2rscope
