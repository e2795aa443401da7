#pragma once

// The records of a capture file, which docs/capture-format.md defines. They are views: of the file when read, and of
// the caller's buffers when written. Each `fields` lists a record's tags once, for both directions.
//
// Files must open in every later release. So never change a tag's meaning or an array's element: add a tag.

#include "base/bytes.h"
#include "base/diagnostics.h"
#include "base/writers.h"
#include "formats/capture/captured_profile.h"
#include "formats/r2r/codec/exception_info.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace r2rscope {

/// Records of each kind are numbered from 1, in the file's order. 0 means none.
enum class TextId : uint32_t {};
enum class MethodId : uint32_t {};

template <class Element> struct StoredArray {
  Bytes bytes;

  static StoredArray of(const std::vector<Element>& elements) {
    return {Bytes({reinterpret_cast<const uint8_t*>(elements.data()), elements.size() * sizeof(Element)})};
  }
  size_t size() const { return bytes.count<Element>(); }
  Element operator[](size_t index) const { return bytes.element<Element>(index); }
};

struct CapturedRuntime {
  /// As in a ReadyToRun image's COFF header, where it also tells the system.
  uint32_t machine = 0;
  /// The ReadyToRun version whose encodings of GC and debug info the runtime uses.
  uint32_t major = 0;
  uint32_t minor = 0;
  /// Such as `10.0.12`.
  TextId release{};

  static void fields(auto& self, const auto& visit) {
    visit(1, self.machine);
    visit(2, self.major);
    visit(3, self.minor);
    visit(4, self.release);
  }
};

struct CapturedModule {
  TextId name{};
  Bytes mvid;

  static void fields(auto& self, const auto& visit) {
    visit(1, self.name);
    visit(2, self.mvid);
  }
};

struct CapturedDocument {
  TextId name{};

  static void fields(auto& self, const auto& visit) { visit(1, self.name); }
};

struct CapturedPoint {
  uint32_t il = 0;
  uint32_t document = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t end_line = 0;
  uint32_t end_column = 0;
};

struct CapturedLocal {
  uint32_t slot = 0;
  uint32_t start = 0;
  uint32_t end = 0;
  TextId name{};
};

/// An instance of a method that was compiled or inlined.
struct CapturedMethod {
  uint32_t module = 0;
  uint32_t token = 0;
  TextId declaration{};
  TextId reference{};
  /// The declaration with generic parameters in place of the arguments.
  TextId definition{};
  StoredArray<TextId> arguments;
  StoredArray<CapturedPoint> points;
  StoredArray<CapturedLocal> locals;
  bool is_async_variant = false;
  /// Its generic arguments, for `read_instance`.
  Bytes instance;

  static void fields(auto& self, const auto& visit) {
    visit(1, self.module);
    visit(2, self.token);
    visit(3, self.declaration);
    visit(4, self.reference);
    visit(5, self.definition);
    visit(6, self.arguments);
    visit(7, self.points);
    visit(8, self.locals);
    visit(9, self.is_async_variant);
    visit(10, self.instance);
  }
};

/// Each starts where the one before it ends.
struct CapturedFunction {
  uint32_t size = 0;
  /// Where its record starts in the body's `unwind`.
  uint32_t unwind = 0;
};

struct CapturedInline {
  static constexpr uint32_t unknown = UINT32_MAX;

  MethodId method{};
  uint32_t parent = unknown;
  /// Offsets in the parent's IL: of the call, and of the statement that holds it.
  uint32_t call = unknown;
  uint32_t statement = unknown;
  uint32_t statement_flags = 0;
};

struct CapturedMapping {
  uint32_t native = 0;
  uint32_t context = 0;
  uint32_t il = 0;
  uint32_t flags = 0;
};

/// What the instruction at an offset calls or refers to.
struct CapturedTarget {
  uint32_t native = 0;
  TextId name{};
};

enum class ReferentKind : uint32_t { // NOLINT(performance-enum-size): as it is stored.
  /// The name says what kind of thing it is, but not which.
  unidentified,
  /// Any other that its name identifies.
  identified,
  method,
  string,
};

/// What the address in the instruction at an offset is the address of.
struct CapturedReferent {
  uint32_t native = 0;
  TextId name{};
  ReferentKind kind{};
};

/// One compilation of a method.
struct CapturedBody {
  MethodId method{};
  uint64_t address = 0;
  TextId tier{};
  Bytes code;
  /// The constants and jump tables that follow the code.
  Bytes data;
  StoredArray<CapturedFunction> functions;
  Bytes unwind;
  Bytes gc;
  Bytes debug;
  StoredArray<ExceptionClause> clauses;
  /// One for each clause.
  StoredArray<TextId> caught_types;
  /// The first is the method itself.
  StoredArray<CapturedInline> inlines;
  StoredArray<CapturedMapping> mappings;
  StoredArray<CapturedTarget> targets;
  /// For instructions that have no entry in `targets`.
  StoredArray<CapturedReferent> referents;
  /// Not stored: its place among the file's bodies, the damaged ones included.
  uint32_t number = 0;

  static void fields(auto& self, const auto& visit) {
    visit(1, self.method);
    visit(2, self.address);
    visit(3, self.tier);
    visit(4, self.code);
    visit(5, self.data);
    visit(6, self.functions);
    visit(7, self.unwind);
    visit(8, self.gc);
    visit(9, self.debug);
    visit(10, self.clauses);
    visit(11, self.caught_types);
    visit(12, self.inlines);
    visit(13, self.mappings);
    visit(14, self.targets);
    visit(15, self.referents);
  }
};

/// Something that the capture lacks, in a sentence.
struct CapturedGap {
  TextId message{};

  static void fields(auto& self, const auto& visit) { visit(1, self.message); }
};

struct CapturedProfile {
  /// Samples in each second that a thread ran.
  uint32_t frequency = 0;
  uint64_t milliseconds = 0;
  uint64_t lost = 0;
  TextId event{};
  bool has_kernel = false;
  StoredArray<CapturedSymbol> symbols;
  StoredArray<CapturedThread> threads;
  StoredArray<CapturedPlace> places;
  StoredArray<CapturedFrame> frames;
  StoredArray<CapturedStack> stacks;

  static void fields(auto& self, const auto& visit) {
    visit(1, self.frequency);
    visit(2, self.milliseconds);
    visit(3, self.lost);
    visit(4, self.event);
    visit(5, self.has_kernel);
    visit(6, self.symbols);
    visit(7, self.threads);
    visit(8, self.places);
    visit(9, self.frames);
    visit(10, self.stacks);
  }
};

/// A MIBC profile of the methods that have bodies, so that making one needs no assembly.
struct CapturedMibc {
  Bytes deflated;
  uint32_t size = 0;

  static void fields(auto& self, const auto& visit) {
    visit(1, self.deflated);
    visit(2, self.size);
  }
};

/// One run of the JIT, whose body may be gone.
struct CapturedCompilation {
  MethodId method{};
  TextId tier{};
  /// From 1, which is the main thread.
  uint32_t thread = 0;
  /// In nanoseconds, from the runtime's first event.
  uint64_t start = 0;
  uint64_t duration = 0;
  TextId cause{};
  TextId detail{};
  /// Of an instance: the generic type that it belongs to, or else the generic method.
  TextId generic{};

  static void fields(auto& self, const auto& visit) {
    visit(1, self.method);
    visit(2, self.tier);
    visit(3, self.thread);
    visit(4, self.start);
    visit(5, self.duration);
    visit(6, self.cause);
    visit(7, self.detail);
    visit(8, self.generic);
  }
};

/// Says that the capture lists the compilations of a whole run.
struct CapturedStartup {
  /// Those that tracing caused.
  uint32_t left_out = 0;
  /// The JIT wrote a listing as it went, which takes time.
  bool was_listed = false;
  bool is_incomplete = false;
  /// Why the runtime would end the process over an image.
  TextId fatal_image{};

  static void fields(auto& self, const auto& visit) {
    visit(1, self.left_out);
    visit(2, self.was_listed);
    visit(3, self.is_incomplete);
    visit(4, self.fatal_image);
  }
};

struct Capture {
  static bool has_signature(Bytes file);
  /// Throws if the header is unusable. After later damage it holds the records that could be read.
  static Capture read(Bytes file, Diagnostics& diagnostics);

  /// Not escaped. These two throw for a record that the file lacks.
  std::string_view text(TextId id) const;
  const CapturedMethod& method(MethodId id) const;

  uint16_t version = 0;
  /// Bytes up to the end of the last whole record.
  size_t size = 0;
  CapturedRuntime runtime;
  std::vector<std::string_view> texts;
  std::vector<CapturedModule> modules;
  std::vector<CapturedDocument> documents;
  std::vector<CapturedMethod> methods;
  std::vector<CapturedBody> bodies;
  std::vector<CapturedGap> gaps;
  std::optional<CapturedProfile> profile;
  uint32_t body_records = 0;
  CapturedMibc mibc;
  std::vector<CapturedCompilation> compilations;
  std::optional<CapturedStartup> startup;
};

class CaptureWriter {
public:
  CaptureWriter();

  /// Each distinct text is stored once.
  TextId text(std::string_view text);
  void add(const CapturedRuntime& runtime);
  uint32_t add(const CapturedModule& module);
  uint32_t add(const CapturedDocument& document);
  MethodId add(const CapturedMethod& method);
  void add(const CapturedBody& body);
  void add(const CapturedGap& gap);
  void add(const CapturedProfile& profile);
  void add(const CapturedMibc& mibc);
  void add(const CapturedCompilation& compilation);
  void add(const CapturedStartup& startup);

  /// Each takes an earlier record for the same thing, if there is one.
  uint32_t find_or_add(const CapturedModule& module);
  uint32_t find_or_add(const CapturedDocument& document);
  MethodId find_or_add(const CapturedMethod& method);

  std::vector<uint8_t> finish();

private:
  ByteWriter file_;
  std::unordered_map<std::string, TextId> texts_;
  uint32_t modules_ = 0;
  uint32_t documents_ = 0;
  uint32_t methods_ = 0;
  std::map<std::pair<TextId, std::string>, uint32_t> known_modules_;
  std::map<TextId, uint32_t> known_documents_;
  /// By module, token and declaration.
  std::map<std::tuple<uint32_t, uint32_t, TextId>, MethodId> known_methods_;
};

} // namespace r2rscope
