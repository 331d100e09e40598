#pragma once

#include <cstdint>
#include <vector>

namespace apevp::topology {

/// The prime of which `number` is a power, or 0.
std::uint32_t prime_of(std::uint32_t number);

/// For a prime power q, Singer's q + 1 numbers whose differences give each nonzero residue modulo
/// q^2 + q + 1 once. They rise from 0 and 1.
std::vector<std::uint32_t> difference_set(std::uint32_t order);

}  // namespace apevp::topology
