#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace apevp {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are copied to and from bytes");

/// A run of at most 64 bits in a register or a record.
struct Field {
  unsigned lsb;
  unsigned width;

  constexpr std::uint64_t max() const { return ~std::uint64_t{0} >> (64 - width); }
  constexpr std::uint32_t get(std::uint64_t value) const {
    return static_cast<std::uint32_t>(value >> lsb & max());
  }
  template <class Value>
  constexpr std::uint64_t with(Value value) const {
    return (static_cast<std::uint64_t>(value) & max()) << lsb;
  }
};

/// A little-endian record: a link word, a descriptor or a table entry.
template <std::size_t kBits>
struct Bits {
  static constexpr std::uint32_t kBytes = kBits / 8;
  std::array<std::uint64_t, kBits / 64> limbs{};

  template <class Value = std::uint64_t>
  constexpr Value get(Field field) const {
    const unsigned shift = field.lsb % 64;
    std::uint64_t value = limbs[field.lsb / 64] >> shift;
    if (shift + field.width > 64) value |= limbs[field.lsb / 64 + 1] << (64 - shift);
    return static_cast<Value>(value & field.max());
  }
  constexpr std::uint32_t get32(Field field) const { return get<std::uint32_t>(field); }
  constexpr bool test(Field field) const { return get(field) != 0; }

  template <class Value>
  constexpr Bits& set(Field field, Value given) {
    const std::uint64_t value = static_cast<std::uint64_t>(given) & field.max();
    const unsigned shift = field.lsb % 64;
    std::uint64_t& low = limbs[field.lsb / 64];
    low = (low & ~(field.max() << shift)) | value << shift;
    if (shift + field.width > 64) {
      std::uint64_t& high = limbs[field.lsb / 64 + 1];
      high = (high & ~(field.max() >> (64 - shift))) | value >> (64 - shift);
    }
    return *this;
  }

  constexpr void flip(unsigned bit) { limbs[bit / 64] ^= std::uint64_t{1} << bit % 64; }
  std::uint8_t* bytes() { return reinterpret_cast<std::uint8_t*>(limbs.data()); }
  const std::uint8_t* bytes() const { return reinterpret_cast<const std::uint8_t*>(limbs.data()); }

  friend bool operator==(const Bits& a, const Bits& b) { return a.limbs == b.limbs; }
  friend bool operator!=(const Bits& a, const Bits& b) { return !(a == b); }
};

}  // namespace apevp
