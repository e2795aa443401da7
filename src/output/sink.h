#pragma once

// Reports describe a result to a Sink once, and each format is one Sink.

#include "analysis/listing/listing.h"
#include "base/bytes.h"
#include "base/interface.h"
#include "base/names.h"
#include "base/output.h"
#include "base/property.h"

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace r2rscope {

/// How a record or list looks in text. JSON ignores it.
enum class Layout : uint8_t {
  /// A line for each member, under the key's label if it has one.
  block,
  /// The same, and then an empty line.
  paragraph,
  /// All on one line.
  line,
  /// Its members count as its parent's.
  flat,
};

struct TableColumn {
  /// The field of each row that it shows.
  const Key* key = nullptr;
  /// Negative to align left.
  int width = 0;
};

class Sink : public Interface {
public:
  /// Ends a record or list when it goes out of scope.
  class [[nodiscard]] Scope {
  public:
    explicit Scope(Sink& sink) : sink_(sink) {}
    Scope(const Scope&) = delete;
    Scope(Scope&&) = delete;
    Scope& operator=(const Scope&) = delete;
    Scope& operator=(Scope&&) = delete;
    ~Scope() { sink_.end(); }

  private:
    Sink& sink_;
  };

  /// Without an output it only collects, as a fork does.
  explicit Sink(Output* output) : output_(output) {}

  /// Keys must outlive their scopes. In a list, a member's id is ignored. In a record, a record without an id is a
  /// heading that only text has.
  Scope record(const Key& key, Layout layout = Layout::block) {
    begin(key, layout, false);
    return Scope(*this);
  }
  Scope list(const Key& key, Layout layout = Layout::block) {
    begin(key, layout, true);
    return Scope(*this);
  }
  /// A list of records, of which text shows only the given fields, in columns.
  Scope table(const Key& key, std::span<const TableColumn> columns) {
    begin(key, Layout::block, true);
    set_columns(columns);
    return Scope(*this);
  }
  /// Starts the next member of a list.
  Scope item(Layout layout) { return record(no_key, layout); }

  virtual void number(const Key& key, int64_t value) = 0;
  /// A number with a fraction, as its digits.
  virtual void decimal(const Key& key, std::string_view digits) { string(key, digits); }
  /// A number, of which text shows only `description`.
  virtual void described(const Key& key, int64_t value, std::string_view description) = 0;
  virtual void flag(const Key& key, bool value) = 0;
  /// It need not be escaped.
  virtual void string(const Key& key, std::string_view value) = 0;
  virtual void bytes(const Key& key, Bytes value) = 0;
  /// As the next item of a list. `member` is the part of a bundle that it comes from, escaped, if any.
  virtual void listing(const Listing& listing, std::string_view member) = 0;

  void address(const Key& key, Rva rva) { number(key, raw(rva)); }
  void property(const Property& property);
  /// A list of the flags' names.
  void flags(const Key& key, NamedFlags flags);

  /// A string made of anything that a Text takes.
  template <class... Parts> void text(const Key& key, const Parts&... parts) {
    printed(key, [&](Text& out) { (out << ... << parts); });
  }
  template <class Print> void printed(const Key& key, const Print& print) {
    scratch_.clear();
    print(scratch_);
    string(key, scratch_.view());
  }

  /// A sink that another thread can fill with members of the list that is open here.
  virtual std::unique_ptr<Sink> fork() = 0;
  /// Moves what a fork holds to the end of this sink. The fork can then be filled again.
  virtual void join(Sink& fork) = 0;

  /// The whole of a document in a format that has no sink of its own, such as a drawing.
  void verbatim(std::string_view document) { out_ << document; }

  /// Writes what has been collected.
  void flush();
  /// The same, if there is enough to be worth a system call.
  void flush_if_large() {
    if (out_.size() >= large) {
      flush();
    }
  }

  static constexpr Key no_key{};

protected:
  virtual void begin(const Key& key, Layout layout, bool is_list) = 0;
  virtual void end() = 0;
  virtual void set_columns(std::span<const TableColumn> /*columns*/) {}

  /// Takes over all but the first `skip` characters that a fork has collected.
  void take_from(Sink& fork, size_t skip = 0);

  Text out_;

private:
  static constexpr size_t large = size_t{1} << 16;

  Output* output_;
  Text scratch_;
};

/// `dasm` is text whose listings start and end as a checked JIT's do, for jit-analyze.
enum class Format : uint8_t { text, json, dasm, html, markdown, csv };

/// By the name that `--format` takes. A format that a command draws by itself, such as `dot`, counts as text.
Format format_named(std::string_view name);

struct SinkOptions {
  Format format = Format::text;
  bool color = false;
  /// Listings leave out addresses, tokens and bytes, which differ between builds of the same code.
  bool naked = false;
  /// Listings show each instruction's bytes.
  bool instruction_bytes = true;
};

/// A format without a sink of its own gets the text sink, to write with `verbatim`.
std::unique_ptr<Sink> make_sink(Output& output, const SinkOptions& options);

} // namespace r2rscope
