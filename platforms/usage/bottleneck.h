// Which resource limits a result. docs/reference/bottlenecks.md gives the reasoning.
#pragma once

#include "platforms/config/platform.h"
#include "platforms/usage/usage.h"

namespace apevp {

/// What drove the hardware during a window.
enum class Drive : std::uint8_t {
  /// Software, which goes as fast as it is let.
  kProgram,
  /// The same, on two nodes that take turns, so that each can be busy for only half of the time.
  kPingPong,
  /// Sources whose rate is set, and which the network kept up with.
  kCarriedLoad,
  /// Sources whose rate is set, and which it did not.
  kOverload,
};

struct Verdict {
  std::string name;
  /// The measurement that it rests on, for people.
  std::string evidence;
};

class BottleneckFinder {
 public:
  /// `packet_bytes` is the size of the workload's longest packets, header and footer included.
  BottleneckFinder(const Platform& platform, std::uint32_t packet_bytes);

  Verdict find(const Usage& usage, Drive drive) const;

 private:
  Verdict find_among_queues(const Usage& usage, double pressure) const;

  /// Whether some link would run out of credits even if nothing beyond it ever made a packet wait.
  bool credits_fall_short_ = false;
  /// The same for room in its replay buffer, which stalls it in the same way.
  bool replay_falls_short_ = false;
  bool injection_overlaps_;
};

}  // namespace apevp
