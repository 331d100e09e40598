#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <systemc>
#include <vector>

#include "models/base/random.h"
#include "models/base/scheduler.h"

namespace apevp::test {

inline Time now() { return Scheduler::kernel_time(); }

inline void run_for(Time duration) { sc_core::sc_start(Scheduler::to_kernel(duration)); }

/// Runs until nothing is left to do, and fails if that takes longer than `limit`.
/// A stall also comes to rest, so the caller must check that its work was finished.
inline void run_to_rest(Time limit = 100 * kMillisecond) {
  // The kernel warns of a start that has nothing to do.
  if (sc_core::sc_start_of_simulation_invoked() && !sc_core::sc_pending_activity()) return;
  sc_core::sc_start(Scheduler::to_kernel(limit), sc_core::SC_EXIT_ON_STARVATION);
  EXPECT_TRUE(Scheduler::instance().idle()) << "still busy at " << format_time(now());
}

inline void after(Time delay, std::function<void()> action) {
  Scheduler::instance().at(now() + delay, std::move(action));
}

using Bytes = std::vector<std::uint8_t>;

inline Bytes random_bytes(std::size_t length, std::uint64_t seed = 1) {
  Random random(seed, "bytes");
  Bytes bytes(length);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.next());
  return bytes;
}

inline double gigabits_per_second(std::uint64_t bytes, Time time) {
  return 8.0 * static_cast<double>(bytes * kNanosecond) / static_cast<double>(time);
}

}  // namespace apevp::test
