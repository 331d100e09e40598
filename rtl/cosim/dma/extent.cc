#include "rtl/cosim/dma/extent.h"

namespace apevp::cosim::dma {
namespace {

bool crosses_page(std::uint64_t address, std::uint32_t length) {
  return address % kPage + length > kPage;
}

struct Shape {
  std::uint64_t first_address;
  std::uint32_t first_length;
  std::uint64_t second_address;
  std::uint32_t second_length;

  std::uint64_t first_end() const { return first_address + first_length; }
};

struct Bin {
  const char* of_read;
  const char* of_write;
  bool (*hit)(const Shape& shape);
};

constexpr std::array<Bin, 10> kBins{{
    {"read_one_byte", "write_one_byte",
     [](const Shape& s) { return s.first_length + s.second_length == 1; }},
    {"read_longest", "write_longest",
     [](const Shape& s) { return s.first_length + s.second_length == regs::kMaxPayload; }},
    {"read_aligned", "write_aligned",
     [](const Shape& s) { return (s.first_address | s.first_length) % kWordBytes == 0; }},
    {"read_unaligned", "write_unaligned",
     [](const Shape& s) {
       return s.first_address % kWordBytes != 0 && s.first_end() % kWordBytes != 0;
     }},
    {"read_ends_at_4k", "write_ends_at_4k",
     [](const Shape& s) { return s.first_end() % kPage == 0; }},
    {"read_one_byte_past_4k", "write_one_byte_past_4k",
     [](const Shape& s) { return s.first_length > 1 && s.first_end() % kPage == 1; }},
    {"read_one_byte_before_4k", "write_one_byte_before_4k",
     [](const Shape& s) { return s.first_length > 1 && s.first_address % kPage == kPage - 1; }},
    {"read_two_segments", "write_two_segments",
     [](const Shape& s) { return s.second_length != 0; }},
    {"read_joint_inside_word", "write_joint_inside_word",
     [](const Shape& s) { return s.second_length != 0 && s.first_length % kWordBytes != 0; }},
    {"read_both_cross_4k", "write_both_cross_4k",
     [](const Shape& s) {
       return crosses_page(s.first_address, s.first_length) &&
              crosses_page(s.second_address, s.second_length);
     }},
}};

}  // namespace

void Extent::cover(Instance& rtl, bool reading) const {
  const Shape shape{address_, first_left_, second_address_, second_left_};
  for (const Bin& bin : kBins) rtl.cover(reading ? bin.of_read : bin.of_write, bin.hit(shape));
}

std::vector<std::string> Extent::bins() {
  std::vector<std::string> names;
  for (const Bin& bin : kBins) names.insert(names.end(), {bin.of_read, bin.of_write});
  return names;
}

}  // namespace apevp::cosim::dma
