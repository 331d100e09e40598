#pragma once

#include "models/base/random.h"
#include "models/ni/endpoint.h"
#include "platforms/cluster/torus.h"

namespace apevp {

/// A node with no host: a switch, and an endpoint that a random source feeds.
///
/// The source's queue is never stored. It is only the birth time of its first packet, so an
/// overloaded run takes no more memory than an idle one.
class TrafficNode {
 public:
  /// Times here count from `start`.
  struct Load {
    Time start = 0;
    Time length = 0;
    Time word_time = 1;
    /// Of a packet in each word time.
    double chance = 0;
    /// Every packet is a copy of this.
    PacketBody packet;
  };
  class Observer {
   public:
    virtual void made(Time birth) = 0;
    virtual void sent() = 0;
    virtual void source_ended() = 0;
    virtual void delivered(Time birth, std::uint32_t hops) = 0;

   protected:
    ~Observer() = default;
  };

  TrafficNode(Fabric& fabric, const Platform& platform, const Torus& torus, std::uint32_t node,
              Observer& observer);

  void power_on();
  Fabric& fabric() { return fabric_; }
  /// `load` must live until the source has ended.
  void start(const Load& load, std::uint64_t seed);
  /// The packets still to be sent count as made, and are dropped.
  void abandon_queue();
  void count(Counters& counters) const;

 private:
  void draw_birth(Time earliest);
  void feed();

  Scheduler& scheduler_ = Scheduler::instance();
  const Torus& torus_;
  std::uint32_t node_;
  Observer& observer_;
  std::string name_;
  Fabric& fabric_;
  Gauge memory_;
  Endpoint endpoint_;
  const Load* load_ = nullptr;
  Random random_{0, ""};
  Time next_birth_ = kNever;
  std::uint32_t free_ports_;
  Wakeup feeder_{Phase::kAction, Callback::to<&TrafficNode::feed>(this)};
};

}  // namespace apevp
