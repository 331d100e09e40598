#pragma once

#include "models/ni/endpoint.h"
#include "models/router/topology.h"
#include "platforms/config/platform.h"
#include "platforms/traffic/tally.h"

namespace apevp {

/// What the nodes of one process share while a load runs.
struct Flow {
  static constexpr std::size_t kMeasured = 0;
  static constexpr std::size_t kNoise = 1;

  struct Stream {
    /// Null if there is no such job.
    std::unique_ptr<Workload> workload;
    std::uint8_t lane = 0;
    Tally tally;
  };

  std::array<Stream, 2> jobs;
  Time start = 0;
  /// Sources that have more to send, plus packets sent, less packets delivered.
  std::int64_t outstanding = 0;
  /// Zeros, by length in words.
  std::array<std::shared_ptr<const Payload>, payload_words(regs::kMaxPayload) + 1> payloads;
};

/// A node with no host: an endpoint on a switch, fed from a workload or two.
class TrafficNode {
 public:
  TrafficNode(Fabric& fabric, const Platform& platform, const Topology& topology,
              std::uint32_t node, Flow& flow);

  std::uint32_t id() const { return id_; }
  Fabric& fabric() { return fabric_; }
  Endpoint& endpoint() { return endpoint_; }

  /// Does what a driver would. Call it as the simulation starts.
  void power_on();
  /// Begins to send the flow's workloads, each from its own seed.
  void start(const std::array<std::uint64_t, 2>& seeds);
  /// Adds the packets that wait to be sent to those made.
  void tally_queue(std::size_t job, Tally& tally) const;
  void drop_queues();
  /// The measured job's payload that has arrived here during the window.
  std::uint64_t bytes_received() const { return bytes_received_; }
  void count(Counters& counters) const;
  void survey(Survey& survey);

 private:
  void feed();
  std::uint32_t& free_ports_of(std::uint32_t lane);
  void send(std::size_t job, const Emission& packet);
  void receive(const Endpoint::Arrival& arrival);

  Flow& flow_;
  const Topology& topology_;
  std::uint32_t id_;
  /// The job that goes first when both have a packet, which matters if they share a lane.
  std::uint32_t turn_ = 0;
  /// For the measured job's lane, and for any other.
  std::array<std::uint32_t, 2> free_ports_;
  std::uint64_t bytes_received_ = 0;
  std::array<Cursor, 2> cursors_;
  Wakeup feeder_{Phase::kAction, Callback::to<&TrafficNode::feed>(this)};
  std::string name_;
  Fabric& fabric_;
  Gauge memory_;
  Endpoint endpoint_;
};

}  // namespace apevp
