#pragma once

// The library's public interface. docs/library.md has examples.
//
// What makes a whole request impossible throws an Error. Damage that leaves the rest readable is a Diagnostic.
// All text that comes from an image has its control characters and invalid UTF-8 escaped.

#include <r2rscope/debug_info.h>
#include <r2rscope/diff.h>
#include <r2rscope/error.h>
#include <r2rscope/exception_clause.h>
#include <r2rscope/gc_info.h>
#include <r2rscope/rva.h>
#include <r2rscope/size.h>
#include <r2rscope/unwind.h>
#include <r2rscope/verify.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope::api {

struct OpenOptions {
  /// Files and folders with the assemblies that an image needs for names.
  std::vector<std::filesystem::path> references;
  /// Portable PDBs, or folders of them, that are not embedded or beside the image.
  std::vector<std::filesystem::path> pdbs;
};

/// A compiled method, or one instance of a generic one.
struct Method {
  /// The whole signature.
  std::string name;
  uint32_t token = 0;
  Rva rva{};
  /// By these a Reader finds it.
  const void* image = nullptr;
  size_t index = 0;
};

/// A ReadyToRun image or a JIT capture. Copies are cheap and share it, and any thread may use them.
class Image {
public:
  /// An image, a composite, a component or a capture. Throws for a single-file bundle of several images.
  static Image open(const std::filesystem::path& path, const OpenOptions& options = {});
  /// The same, or every image of a bundle.
  static std::vector<Image> open_all(const std::filesystem::path& path, const OpenOptions& options = {});

  /// For a member of a bundle, the bundle's path and then its name.
  const std::filesystem::path& path() const;
  /// `x64`, `x86`, `arm64` or `arm32`.
  std::string_view architecture() const;
  /// Of the ReadyToRun format, such as `16.0`.
  std::string version() const;
  /// What was wrong in opening it, in finding methods and in exporting.
  std::vector<Diagnostic> diagnostics() const;

  /// In address order. The pattern is one that the command takes; an empty one selects all.
  std::vector<Method> find_methods(std::string_view pattern = {}) const;
  /// Those whose code holds an address. Several can share a body.
  std::vector<Method> methods_at(Rva rva) const;

  /// As a listing spells them, such as `rbx` and `[rbp-0x10]`.
  std::string name_of(Register reg) const;
  std::string name_of(const Location& location) const;
  std::string name_of(const GcSlot& slot) const;

  /// In this image's version of the format. Throws, naming the value, if the format cannot hold one.
  std::vector<uint8_t> encode(const DebugInfo& info) const;
  /// The same, with the header of the blob that it was decoded from. Throws for x86.
  std::vector<uint8_t> encode(const GcInfo& info, std::span<const uint8_t> original) const;

  /// The ELF and DWARF companion; without a PDB, its lines refer to `NAME.il`, which is written beside it.
  /// A file is written whole or not at all. Throws for a capture.
  void export_elf(const std::filesystem::path& file) const;
  void export_perf_map(const std::filesystem::path& file) const;

private:
  friend class Reader;
  struct State;

  explicit Image(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// A stretch of a method's code with an unwind record of its own.
struct Function {
  /// `main`, `funclet` or `cold`.
  std::string_view kind;
  Rva rva{};
  /// From the method's start, as the offsets in its tables count.
  uint32_t offset = 0;
  std::span<const uint8_t> code;
  Unwind unwind;
};

/// A table that is damaged is empty.
struct Tables {
  std::vector<Function> functions;
  std::vector<ExceptionClause> clauses;
  DebugInfo debug;
  /// For each of `debug.variables`.
  std::vector<std::string> variable_names;
  GcInfo gc;
  /// As they are stored. Like each function's `code`, they last as long as the image.
  std::span<const uint8_t> debug_bytes;
  std::span<const uint8_t> gc_bytes;
};

/// An annotation that a listing gives a line of its own.
struct Note {
  /// As in the JSON of `disasm`: `label`, `position`, `gc`, `il` and so on.
  std::string_view kind;
  std::string_view text;
};

struct Instruction {
  Rva rva{};
  std::span<const uint8_t> bytes;
  std::string_view text;
  std::string_view comment;
  /// Where it goes, or what it refers to.
  std::optional<Rva> target;
  /// Empty unless the target lies outside the method and has a name.
  std::string_view target_name;
  /// Those that stand before it.
  std::span<const Note> notes;
};

struct ListingOptions {
  bool att_syntax = false;
  /// Adds notes with the IL, and with the source text.
  bool il = false;
  bool source = false;
};

/// Decodes the methods of one image. It gets faster as it goes, so keep one, and one for each thread.
class Reader {
public:
  explicit Reader(const Image& image, const ListingOptions& options = {});
  Reader(const Reader&) = delete;
  Reader(Reader&& other) noexcept;
  Reader& operator=(const Reader&) = delete;
  Reader& operator=(Reader&& other) noexcept;
  ~Reader();

  /// Each result lasts until the next call to any of these. It is empty if the method's code cannot be found.
  const Tables& tables(const Method& method);
  std::span<const Instruction> instructions(const Method& method);
  /// What `disasm` prints.
  std::string_view listing(const Method& method);

  /// What was wrong with the methods that it has read.
  std::vector<Diagnostic> diagnostics() const;

private:
  struct State;

  std::unique_ptr<State> state_;
};

} // namespace r2rscope::api
