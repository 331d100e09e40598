#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "models/packet/packet.h"

namespace apevp::cosim {

/// A port of a top module. One that stands for an array has element 0 in its lowest bits.
class Pin {
 public:
  Pin() = default;
  Pin(void* data, unsigned width) : data_(static_cast<std::uint8_t*>(data)), width_(width) {}

  unsigned width() const { return width_; }
  std::uint8_t* data() const { return data_; }
  std::size_t bytes() const { return (width_ + 7) / 8; }

  bool test(unsigned bit = 0) const { return (data_[bit / 8] >> bit % 8 & 1) != 0; }
  void set_bit(unsigned bit, bool value) const {
    const auto mask = static_cast<std::uint8_t>(1U << bit % 8);
    data_[bit / 8] = value ? data_[bit / 8] | mask : data_[bit / 8] & ~mask;
  }

  /// The whole of a pin of at most 64 bits. `set` drops the bits that do not fit.
  std::uint64_t get() const {
    return width_ <= 8    ? *data_
           : width_ <= 16 ? at<std::uint16_t>(0)
           : width_ <= 32 ? at<std::uint32_t>(0)
                          : at<std::uint64_t>(0);
  }
  void set(std::uint64_t value) const {
    value &= Field{0, width_}.max();
    width_ <= 8    ? put(0, static_cast<std::uint8_t>(value))
    : width_ <= 16 ? put(0, static_cast<std::uint16_t>(value))
    : width_ <= 32 ? put(0, static_cast<std::uint32_t>(value))
                   : put(0, value);
  }

  /// An element of an array of whole integers or words.
  template <class Element>
  Element at(std::size_t index) const {
    Element element;
    std::memcpy(static_cast<void*>(&element), data_ + index * sizeof element, sizeof element);
    return element;
  }
  template <class Element>
  void put(std::size_t index, const Element& element) const {
    std::memcpy(data_ + index * sizeof element, &element, sizeof element);
  }
  Word word(std::size_t index = 0) const { return at<Word>(index); }

 private:
  std::uint8_t* data_ = nullptr;
  unsigned width_ = 0;
};

/// As the wire format's page writes a word.
std::string to_hex(const Word& word);
/// For a message: both words, and the bits in which they differ.
std::string difference(const Word& found, const Word& expected);
/// "the header", "payload word 3" and so on, for a word of the packet that has this header.
std::string name_of_word(const Word& header, std::size_t index);

}  // namespace apevp::cosim
