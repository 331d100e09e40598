#pragma once

#include "models/ni/endpoint.h"
#include "models/router/topology.h"
#include "platforms/config/platform.h"
#include "platforms/traffic/tally.h"

namespace apevp {

/// What the nodes of one process share while a load runs.
struct Flow {
  const Workload* workload = nullptr;
  Time start = 0;
  Tally tally;
  /// Sources that have more to send, plus packets sent, less packets delivered.
  std::int64_t outstanding = 0;
  /// Zeros, by length in words.
  std::array<std::shared_ptr<const Payload>, payload_words(regs::kMaxPayload) + 1> payloads;
};

/// A node with no host: an endpoint on a switch, fed from a workload.
class TrafficNode {
 public:
  TrafficNode(Fabric& fabric, const Platform& platform, const Topology& topology,
              std::uint32_t node, Flow& flow);

  std::uint32_t id() const { return cursor_.node; }
  Fabric& fabric() { return fabric_; }
  Endpoint& endpoint() { return endpoint_; }

  /// Does what a driver would. Call it as the simulation starts.
  void power_on();
  /// Begins to send the flow's workload.
  void start(std::uint64_t seed);
  /// Adds the packets that wait to be sent to those made.
  void tally_queue(Tally& tally) const;
  void drop_queue();
  void count(Counters& counters) const;
  void survey(Survey& survey);

 private:
  void feed();
  void send(const Emission& packet);
  void receive(const Endpoint::Arrival& arrival);

  Flow& flow_;
  const Topology& topology_;
  Cursor cursor_;
  std::uint32_t free_ports_;
  Wakeup feeder_{Phase::kAction, Callback::to<&TrafficNode::feed>(this)};
  std::string name_;
  Fabric& fabric_;
  Gauge memory_;
  Endpoint endpoint_;
};

}  // namespace apevp
