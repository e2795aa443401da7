#include "arch/zydis/encoding.h"

#include "base/readers.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace r2rscope {
namespace {

// What follows each opcode. A capital has a ModRM byte first. `b` is one byte, `w` two, `e` three, `z` two or four by
// the operand size, `v` up to eight, `a` an address, `p` a far pointer and `t` a value for `test` alone.
constexpr std::string_view one_byte_operands = "MMMMbz..MMMMbz.."
                                               "MMMMbz..MMMMbz.."
                                               "MMMMbz..MMMMbz.."
                                               "MMMMbz..MMMMbz.."
                                               "................"
                                               "................"
                                               "..MM....zZbB...."
                                               "bbbbbbbbbbbbbbbb"
                                               "BZBBMMMMMMMMMMMM"
                                               "..........p....."
                                               "aaaa....bz......"
                                               "bbbbbbbbvvvvvvvv"
                                               "BBw.MMBZe.w..b.."
                                               "MMMMbb..MMMMMMMM"
                                               "bbbbbbbbzzpb...."
                                               "......TT......MM";
constexpr std::string_view two_byte_operands = "MMMM.........M.B"
                                               "MMMMMMMMMMMMMMMM"
                                               "MMMM....MMMMMMMM"
                                               "................"
                                               "MMMMMMMMMMMMMMMM"
                                               "MMMMMMMMMMMMMMMM"
                                               "MMMMMMMMMMMMMMMM"
                                               "BBBBMMM.MMMMMMMM"
                                               "zzzzzzzzzzzzzzzz"
                                               "MMMMMMMMMMMMMMMM"
                                               "...MBM.....MBMMM"
                                               "MMMMMMMMMMBMMMMM"
                                               "MMBMBBBM........"
                                               "MMMMMMMMMMMMMMMM"
                                               "MMMMMMMMMMMMMMMM"
                                               "MMMMMMMMMMMMMMMM";

class EncodingReader {
public:
  EncodingReader(std::span<const uint8_t> code, bool is_64_bit) : is_64_bit_(is_64_bit) {
    std::copy_n(code.begin(), std::min(code.size(), IntelEncoding::longest), bytes_.begin());
  }

  IntelEncoding read() {
    read_legacy_prefixes();
    read_opcode();
    const char operands = operand_letter();
    if (operands >= 'A' && operands <= 'Z') {
      read_modrm();
    } else {
      result_.reg = extended(result_.opcode, base_high_);
    }
    result_.immediate = field(immediate_size(operands));
    result_.size = position_;
    return result_;
  }

private:
  using Scheme = IntelEncoding::Scheme;

  static unsigned bit(unsigned byte, unsigned index) { return (byte >> index) & 1U; }
  uint8_t extended(unsigned low, unsigned high) const {
    return static_cast<uint8_t>((low & 7U) | (is_64_bit_ ? high << 3U : 0));
  }
  uint8_t next() { return bytes_.at(position_++); }

  IntelEncoding::Field field(unsigned size) {
    IntelEncoding::Field field{position_, static_cast<uint8_t>(size)};
    if (size > 0) {
      field.value = sign_extend(Bytes(bytes_).read<uint64_t>(position_), size * 8);
    }
    position_ += field.size;
    return field;
  }

  void read_legacy_prefixes() {
    constexpr std::string_view prefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    while (prefixes.find(static_cast<char>(bytes_.at(position_))) != std::string_view::npos) {
      const uint8_t prefix = next();
      has_short_operands_ = has_short_operands_ || prefix == 0x66;
      has_short_addresses_ = has_short_addresses_ || prefix == 0x67;
    }
  }

  /// The low four bits are those of REX: W, R, X and B.
  void take_rex(unsigned bits) {
    result_.is_wide = bit(bits, 3) != 0;
    reg_high_ = bit(bits, 2);
    index_high_ = bit(bits, 1);
    base_high_ = bit(bits, 0);
  }

  void read_opcode() {
    if (is_64_bit_ && (bytes_.at(position_) & 0xf0U) == 0x40) {
      take_rex(next());
    }
    const uint8_t first = next();
    // In 32-bit code these bytes are also old instructions, which take no register there.
    const bool may_be_vector = is_64_bit_ || bytes_.at(position_) >= 0xc0;
    if (first == 0xd5 && is_64_bit_) {
      read_rex2();
    } else if ((first == 0xc4 || first == 0xc5) && may_be_vector) {
      read_vex(first == 0xc4);
    } else if (first == 0x62 && may_be_vector) {
      read_evex();
    } else if (first == 0x0f) {
      const uint8_t second = bytes_.at(position_);
      result_.map = second == 0x38 || second == 0x3a ? static_cast<uint8_t>(2 + bit(next(), 1)) : 1;
    } else {
      --position_;
    }
    result_.opcode = next();
  }

  void read_rex2() {
    const unsigned payload = next();
    result_.scheme = Scheme::rex2;
    result_.map = static_cast<uint8_t>(bit(payload, 7));
    take_rex(payload);
    reg_high_ |= bit(payload, 6) << 1U;
    index_high_ |= bit(payload, 5) << 1U;
    base_high_ |= bit(payload, 4) << 1U;
  }

  void read_vex(bool is_long) {
    const unsigned first = next();
    const unsigned last = is_long ? next() : first;
    result_.scheme = Scheme::vex;
    result_.map = static_cast<uint8_t>(is_long ? first & 0x1fU : 1);
    take_rex(((~first >> 5U) & (is_long ? 7U : 4U)) | (is_long ? bit(last, 7) << 3U : 0));
    result_.third = extended(~last >> 3U, bit(~last, 6));
    result_.vector_size = static_cast<uint8_t>(16U << bit(last, 2));
  }

  void read_evex() {
    const unsigned first = next();
    const unsigned second = next();
    const unsigned last = next();
    result_.scheme = Scheme::evex;
    result_.map = static_cast<uint8_t>(first & 7U);
    take_rex(((~first >> 5U) & 7U) | (bit(second, 7) << 3U));
    reg_high_ |= bit(~first, 4) << 1U;
    index_high_ |= bit(~second, 2) << 1U;
    base_high_ |= bit(first, 3) << 1U;
    result_.third = extended(~second >> 3U, bit(~second, 6) | (bit(~last, 3) << 1U));
    result_.vector_size = static_cast<uint8_t>(16U << ((last >> 5U) & 3U));
    has_short_operands_ = (second & 3U) == 1;
  }

  char operand_letter() const {
    const uint8_t opcode = result_.opcode;
    const bool is_vector = result_.scheme >= Scheme::vex;
    switch (result_.map) {
    case 0: return is_vector ? 'M' : one_byte_operands[opcode];
    case 1: return is_vector && opcode != 0x77 && two_byte_operands[opcode] != 'B' ? 'M' : two_byte_operands[opcode];
    case 3: return 'B';
    case IntelEncoding::promoted_map:
      // Those two are shld and shrd.
      return opcode == 0x24 || opcode == 0x2c ? 'B' : promoted_letter(one_byte_operands[opcode]);
    case 7: return 'D';
    default: return 'M';
    }
  }

  static char promoted_letter(char plain) { return plain == 'B' || plain == 'Z' || plain == 'T' ? plain : 'M'; }

  void read_modrm() {
    const unsigned modrm = next();
    const unsigned mode = modrm >> 6U;
    result_.reg = extended(modrm >> 3U, reg_high_);
    if (mode == 3) {
      result_.other = extended(modrm, base_high_);
      return;
    }
    IntelEncoding::Memory& memory = result_.memory.emplace();
    if (has_short_addresses_ && !is_64_bit_) {
      memory.displacement = field(mode == 0 && (modrm & 7U) == 6 ? 2 : mode);
      return;
    }
    const bool has_sib = (modrm & 7U) == 4;
    const unsigned base = has_sib ? next() : modrm;
    if (const uint8_t index = extended(base >> 3U, index_high_); has_sib && index != 4) {
      memory.index = index;
    }
    const bool lacks_base = mode == 0 && (base & 7U) == 5;
    if (!lacks_base) {
      memory.base = extended(base, base_high_);
    }
    memory.is_relative = lacks_base && !has_sib && is_64_bit_;
    memory.displacement = field(mode == 2 || lacks_base ? 4 : mode);
  }

  unsigned immediate_size(char letter) const {
    const unsigned full = has_short_operands_ && !result_.is_wide ? 2 : 4;
    switch (letter) {
    case 'b':
    case 'B': return 1;
    case 'w': return 2;
    case 'e': return 3;
    case 'D': return 4;
    case 'z':
    case 'Z': return full;
    case 'v': return result_.is_wide ? 8 : full;
    case 'a': return (is_64_bit_ ? 8U : 4U) >> (has_short_addresses_ ? 1U : 0U);
    case 'p': return is_64_bit_ ? 0 : full + 2;
    case 'T': return (result_.reg & 7U) > 1 ? 0 : std::max(1U, full * bit(result_.opcode, 0));
    default: return 0;
    }
  }

  /// With room for every field after the longest run of prefixes.
  std::array<uint8_t, 48> bytes_{};
  uint8_t position_ = 0;
  bool is_64_bit_;
  bool has_short_operands_ = false;
  bool has_short_addresses_ = false;
  /// The bits above the three that ModRM and SIB have.
  unsigned reg_high_ = 0;
  unsigned index_high_ = 0;
  unsigned base_high_ = 0;
  IntelEncoding result_;
};

} // namespace

IntelEncoding IntelEncoding::read(std::span<const uint8_t> code, bool is_64_bit) {
  return EncodingReader(code, is_64_bit).read();
}

} // namespace r2rscope
