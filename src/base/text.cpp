#include "base/text.h"

#include <algorithm>
#include <array>
#include <utility>

namespace r2rscope {
namespace {

template <class Real> Text& append_real(Text& out, Real number) {
  std::array<char, 32> digits{};
  return out << std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

} // namespace

Text::Text(Text&& other) noexcept
    : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)),
      capacity_(std::exchange(other.capacity_, 0)) {}

Text& Text::operator=(Text&& other) noexcept {
  data_ = std::move(other.data_);
  size_ = std::exchange(other.size_, 0);
  capacity_ = std::exchange(other.capacity_, 0);
  return *this;
}

Text& Text::operator<<(Displacement displacement) {
  const auto bits = static_cast<uint64_t>(displacement.value);
  if (displacement.value == 0) {
    return *this;
  }
  return displacement.value < 0 ? *this << '-' << Hex{0 - bits} : *this << '+' << Hex{bits};
}

Text& Text::operator<<(float number) { return append_real(*this, number); }

Text& Text::operator<<(double number) { return append_real(*this, number); }

void Text::grow(size_t extra) {
  const size_t capacity = std::max({size_t{256}, capacity_ * 2, size_ + extra + block});
  auto larger = std::make_unique_for_overwrite<Storage>(capacity);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
  capacity_ = capacity;
}

} // namespace r2rscope
