#pragma once

#include <cstdint>

namespace apevp {

struct LinkStats {
  std::uint64_t retries = 0;
  std::uint64_t faults = 0;
  std::uint64_t headers_corrected = 0;
  std::uint64_t stuffed_words = 0;
  /// Bad copies that had been cut through, and so were carried on.
  std::uint64_t poisoned = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
  /// Header to footer, first copies only.
  std::uint64_t words_sent = 0;
  /// The most bytes that any one receive buffer has held.
  std::uint64_t buffer_peak = 0;
};

}  // namespace apevp
