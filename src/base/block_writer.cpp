#include "base/block_writer.h"

namespace r2rscope {

void BlockWriter::append(std::string_view bytes) {
  constexpr size_t block_size = size_t{1} << 18;
  while (!bytes.empty()) {
    const size_t room = block_size - ((offset_ + pending_.size()) % block_size);
    if (bytes.size() < room) {
      pending_ << bytes;
      return;
    }
    if (pending_.empty()) {
      const size_t whole_blocks = bytes.size() - ((bytes.size() - room) % block_size);
      write(bytes.substr(0, whole_blocks));
      bytes.remove_prefix(whole_blocks);
    } else {
      pending_ << bytes.substr(0, room);
      bytes.remove_prefix(room);
      flush();
    }
  }
}

void BlockWriter::flush() {
  if (!pending_.empty()) {
    write(pending_.view());
    pending_.clear();
  }
}

void BlockWriter::write(std::string_view bytes) {
  if (out_.can_seek()) {
    out_.reserve(offset_, bytes.size());
    out_.write_at(offset_, bytes);
  } else {
    out_.write(bytes);
  }
  offset_ += bytes.size();
}

} // namespace r2rscope
