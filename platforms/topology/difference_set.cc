#include "platforms/topology/difference_set.h"

#include <array>

namespace apevp::topology {
namespace {

// An element is a polynomial in x, whose coefficients are the digits of a number in the prime base.
class FiniteField {
 public:
  explicit FiniteField(std::uint32_t size) : size_(size), prime_(prime_of(size)), logs_(size) {
    for (std::uint32_t overflow = 1; !x_generates(overflow);) ++overflow;
    for (std::uint32_t log = 0; log < powers_.size(); ++log) logs_[powers_[log]] = log;
  }

  std::uint32_t sum(std::uint32_t one, std::uint32_t other) const {
    std::uint32_t total = 0;
    for (std::uint32_t place = 1; place < size_; place *= prime_) {
      total += (one / place + other / place) % prime_ * place;
    }
    return total;
  }
  std::uint32_t product(std::uint32_t one, std::uint32_t other) const {
    return one == 0 || other == 0 ? 0 : powers_[(logs_[one] + logs_[other]) % powers_.size()];
  }

 private:
  // Whether the powers of x are all the nonzero elements, if the first power that does not fit
  // equals `overflow`.
  bool x_generates(std::uint32_t overflow) {
    powers_.clear();
    std::uint32_t power = 1;
    do {
      powers_.push_back(power);
      const std::uint32_t shifted = power * prime_;
      power = shifted % size_;
      for (std::uint32_t carry = shifted / size_; carry > 0; --carry) power = sum(power, overflow);
    } while (power != 1 && powers_.size() < size_);
    return powers_.size() == size_ - 1;
  }

  std::uint32_t size_, prime_;
  std::vector<std::uint32_t> powers_, logs_;
};

bool is_perfect(const std::vector<std::uint32_t>& set, std::uint32_t modulus) {
  if (set.size() * (set.size() - 1) != modulus - 1) return false;
  std::vector<bool> seen(modulus);
  for (const std::uint32_t one : set) {
    for (const std::uint32_t other : set) {
      const std::uint32_t difference = (one + modulus - other) % modulus;
      if (difference != 0 && seen[difference]) return false;
      seen[difference] = true;
    }
  }
  return true;
}

}  // namespace

std::uint32_t prime_of(std::uint32_t number) {
  if (number < 2) return 0;
  std::uint32_t prime = 2;
  while (number % prime != 0) ++prime;
  while (number % prime == 0) number /= prime;
  return number == 1 ? prime : 0;
}

// A primitive recurrence of three terms over the field visits each point of its projective plane
// once. The terms that are 0 mark the points of one line, and those are such a set.
std::vector<std::uint32_t> difference_set(std::uint32_t order) {
  const FiniteField field(order);
  const std::uint32_t points = order * order + order + 1;
  for (std::uint32_t recurrence = 0;; ++recurrence) {
    const std::array weights{1 + recurrence % (order - 1), recurrence / (order - 1) % order,
                             recurrence / (order - 1) / order};
    std::array<std::uint32_t, 3> terms{0, 0, 1};
    std::vector<std::uint32_t> zeros;
    for (std::uint32_t point = 0; point < points; ++point) {
      if (terms[0] == 0) zeros.push_back(point);
      std::uint32_t next = 0;
      for (std::size_t at = 0; at < terms.size(); ++at) {
        next = field.sum(next, field.product(weights[at], terms[at]));
      }
      terms = {terms[1], terms[2], next};
    }
    if (is_perfect(zeros, points)) return zeros;
  }
}

}  // namespace apevp::topology
