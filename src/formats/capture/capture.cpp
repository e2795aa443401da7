#include "formats/capture/capture.h"

#include "base/limits.h"
#include "base/readers.h"

#include <type_traits>

namespace r2rscope {
namespace {

constexpr std::string_view capture_signature = "\x89R2RJIT\n";
/// Goes up only for a change that an older reader would misread. A new tag is not one.
constexpr uint16_t capture_version = 1;

enum class Kind : uint8_t {
  end = 0,
  runtime = 1,
  text = 2,
  module = 3,
  document = 4,
  method = 5,
  body = 6,
  gap = 7,
  profile = 10,
  compilation = 14,
  startup = 15,
  mibc = 18
};

struct Field {
  uint64_t tag = 0;
  Bytes contents;
};

Field read_field(ByteReader& reader) {
  const uint64_t tag = reader.leb128();
  return {tag, reader.take(reader.leb128())};
}

void write_field(ByteWriter& out, uint64_t tag, std::span<const uint8_t> contents) {
  out.leb128(tag);
  out.leb128(contents.size());
  out.append(contents);
}

template <class Value>
concept Numeric = std::is_integral_v<Value> || std::is_enum_v<Value>;

void read_value(Bytes contents, Bytes& value) { value = contents; }

template <class Element> void read_value(Bytes contents, StoredArray<Element>& value) {
  if (contents.size() % sizeof(Element) != 0) {
    contents.fail(0, "has an array that ends within an element");
  }
  value.bytes = contents;
}

template <Numeric Value> void read_value(Bytes contents, Value& value) {
  const uint64_t number = ByteReader(contents).leb128();
  value = static_cast<Value>(number);
  if (static_cast<uint64_t>(value) != number) {
    contents.fail(0, "has a number wider than 32 bits");
  }
}

void write_value(ByteWriter& out, uint64_t tag, Bytes value) {
  if (!value.empty()) {
    write_field(out, tag, value.span());
  }
}

template <class Element> void write_value(ByteWriter& out, uint64_t tag, StoredArray<Element> value) {
  write_value(out, tag, value.bytes);
}

template <Numeric Value> void write_value(ByteWriter& out, uint64_t tag, Value value) {
  if (value != Value{}) {
    ByteWriter number;
    number.leb128(static_cast<uint64_t>(value));
    write_field(out, tag, number.bytes());
  }
}

template <class Record> void read_record(Bytes contents, Record& record) {
  for (ByteReader reader(contents); !reader.at_end();) {
    const Field field = read_field(reader);
    Record::fields(record, [&](uint64_t tag, auto& value) {
      if (tag == field.tag) {
        read_value(field.contents, value);
      }
    });
  }
}

template <class Record> void write_record(ByteWriter& out, Kind kind, const Record& record) {
  ByteWriter contents;
  Record::fields(record, [&](uint64_t tag, const auto& value) { write_value(contents, tag, value); });
  write_field(out, static_cast<uint64_t>(kind), contents.bytes());
}

/// A damaged record still takes its number, so that those after it keep theirs.
void add_record(Capture& capture, Kind kind, Bytes contents) {
  switch (kind) {
  case Kind::runtime: read_record(contents.as("capture's runtime"), capture.runtime); break;
  case Kind::text: capture.texts.push_back(contents.chars()); break;
  case Kind::module: read_record(contents.as("captured module"), capture.modules.emplace_back()); break;
  case Kind::document: read_record(contents.as("captured document"), capture.documents.emplace_back()); break;
  case Kind::method: read_record(contents.as("captured method"), capture.methods.emplace_back()); break;
  case Kind::gap: read_record(contents.as("capture's gap"), capture.gaps.emplace_back()); break;
  case Kind::mibc: read_record(contents.as("capture's profile"), capture.mibc); break;
  case Kind::body: {
    CapturedBody body{.number = ++capture.body_records};
    read_record(contents.as("captured body"), body);
    if (body.code.empty() || body.functions.size() == 0) {
      contents.as("captured body").fail(0, "has no code");
    }
    capture.bodies.push_back(body);
    break;
  }
  case Kind::profile: read_record(contents.as("captured profile"), capture.profile.emplace()); break;
  case Kind::compilation: read_record(contents.as("captured compilation"), capture.compilations.emplace_back()); break;
  case Kind::startup: read_record(contents.as("captured start-up"), capture.startup.emplace()); break;
  case Kind::end: break;
  }
}

std::span<const uint8_t> bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

} // namespace

bool Capture::has_signature(Bytes file) { return file.starts_with(capture_signature); }

Capture Capture::read(Bytes file, Diagnostics& diagnostics) {
  ByteReader reader(file.as("capture"), capture_signature.size());
  Capture capture;
  capture.version = reader.read<uint16_t>();
  if (capture.version > capture_version) {
    fail(Problem::newer_version, "is a capture of format ", capture.version, ", and this r2rscope reads up to ",
         capture_version, "; use a newer one");
  }
  diagnostics.attempt([&] {
    for (uint64_t count = 0; !diagnostics.is_full(); ++count) {
      if (reader.at_end()) {
        reader.fail("the file is cut short");
      }
      if (count == limits::capture_records) {
        fail(Problem::limit, "has more than the limit of ", limits::capture_records, " records");
      }
      const Field field = read_field(reader);
      capture.size = reader.position();
      if (field.tag == static_cast<uint64_t>(Kind::end)) {
        break;
      }
      if (field.tag <= UINT8_MAX) {
        diagnostics.attempt([&] { add_record(capture, static_cast<Kind>(field.tag), field.contents); });
      }
    }
  });
  if (capture.runtime.machine == 0) {
    reader.fail("does not say which runtime it is of");
  }
  return capture;
}

std::string_view Capture::text(TextId id) const {
  const auto number = static_cast<uint32_t>(id);
  if (number > texts.size()) {
    fail(Problem::damaged, "the capture has no text ", number);
  }
  return number == 0 ? std::string_view() : texts[number - 1];
}

const CapturedMethod& Capture::method(MethodId id) const {
  const auto number = static_cast<uint32_t>(id);
  if (number - 1 >= methods.size()) {
    fail(Problem::damaged, "the capture has no method ", number);
  }
  return methods[number - 1];
}

CaptureWriter::CaptureWriter() : texts_{{"", TextId{}}} {
  file_.append(bytes_of(capture_signature));
  file_.write(capture_version);
}

TextId CaptureWriter::text(std::string_view text) {
  const auto [entry, is_new] = texts_.try_emplace(std::string(text), TextId{static_cast<uint32_t>(texts_.size())});
  if (is_new) {
    write_field(file_, static_cast<uint64_t>(Kind::text), bytes_of(text));
  }
  return entry->second;
}

void CaptureWriter::add(const CapturedRuntime& runtime) { write_record(file_, Kind::runtime, runtime); }

uint32_t CaptureWriter::add(const CapturedModule& module) {
  write_record(file_, Kind::module, module);
  known_modules_.emplace(std::pair(module.name, module.mvid.chars()), ++modules_);
  return modules_;
}

uint32_t CaptureWriter::add(const CapturedDocument& document) {
  write_record(file_, Kind::document, document);
  known_documents_.emplace(document.name, ++documents_);
  return documents_;
}

MethodId CaptureWriter::add(const CapturedMethod& method) {
  write_record(file_, Kind::method, method);
  known_methods_.emplace(std::tuple(method.module, method.token, method.declaration), MethodId{++methods_});
  return MethodId{methods_};
}

uint32_t CaptureWriter::find_or_add(const CapturedModule& module) {
  const auto known = known_modules_.find({module.name, std::string(module.mvid.chars())});
  return known != known_modules_.end() ? known->second : add(module);
}

uint32_t CaptureWriter::find_or_add(const CapturedDocument& document) {
  const auto known = known_documents_.find(document.name);
  return known != known_documents_.end() ? known->second : add(document);
}

MethodId CaptureWriter::find_or_add(const CapturedMethod& method) {
  const auto known = known_methods_.find({method.module, method.token, method.declaration});
  return known != known_methods_.end() ? known->second : add(method);
}

void CaptureWriter::add(const CapturedBody& body) { write_record(file_, Kind::body, body); }

void CaptureWriter::add(const CapturedGap& gap) { write_record(file_, Kind::gap, gap); }

void CaptureWriter::add(const CapturedProfile& profile) { write_record(file_, Kind::profile, profile); }

void CaptureWriter::add(const CapturedCompilation& compilation) { write_record(file_, Kind::compilation, compilation); }

void CaptureWriter::add(const CapturedStartup& startup) { write_record(file_, Kind::startup, startup); }

void CaptureWriter::add(const CapturedMibc& mibc) { write_record(file_, Kind::mibc, mibc); }

std::vector<uint8_t> CaptureWriter::finish() {
  write_field(file_, static_cast<uint64_t>(Kind::end), {});
  return file_.take();
}

} // namespace r2rscope
