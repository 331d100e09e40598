#pragma once

#include "models/base/log.h"
#include "models/router/router_block.h"
#include "models/router/router_params.h"

namespace apevp {

/// A virtual cut-through crossbar with one input per port. The ports own the buffers.
///
/// Allocation is input-first: on a clock edge each free input bids with one of its channels, in
/// rotation, and each output takes one bid. A grant lasts for the packet.
class Router final : public RouterBlock {
 public:
  Router(const sc_core::sc_module_name& name, const RouterParams& params, std::uint32_t link_ports,
         std::uint32_t channels);

  MessageTarget<PortProtocol>& port(std::uint32_t index) override { return *ports_[index].socket; }
  void program(const RouteRegisters& registers) override;
  std::vector<BlockedPacket> blocked() const override;

  /// With null, packets wait.
  void set_routing(std::unique_ptr<RoutingFunction> routing);

 private:
  static constexpr std::uint16_t kNobody = 0xFFFF;

  /// The packet at the front of one input channel.
  struct Front {
    Packet packet;
    Time head_arrived = 0;
    Time tail_arrived = kNever;
    Route route{};
    bool granted = false;
  };
  struct Port {
    std::unique_ptr<MessageTarget<PortProtocol>> socket;
    Time input_word_time = 0;
    Time output_word_time = 0;
    // As an input.
    std::uint32_t waiting_channels = 0;  // a bit per channel
    std::uint8_t next_channel = 0;
    bool sending = false;
    // As an output.
    std::uint16_t next_input = 0;
    Route holder{kNobody, 0};
    Route best_bid{kNobody, 0};
  };

  void from_port(std::uint16_t index, PortStep step, const PortMessage& message);
  void offer(Route from, const PortMessage& message);
  void complete(Route from, const PortMessage& message);
  void finish(std::uint16_t output);

  void arbitrate();
  Time bid(std::uint16_t input);
  Time ready_time(const Port& input, const Front& front) const;
  void grant(Route from);
  void forward(PortStep step, const Front& front);
  void find_route(Route from);
  void wake(Time time);

  std::size_t slot(Route at) const { return std::size_t{at.port} * channels_ + at.channel; }

  Scheduler& scheduler_ = Scheduler::instance();
  Logger log_{Component::kRouter, name()};
  RouterParams params_;
  Clock clock_;
  std::uint32_t link_ports_;
  std::uint32_t channels_;
  std::unique_ptr<RoutingFunction> routing_;
  std::vector<Port> ports_;
  std::vector<Front> fronts_;
  std::vector<std::uint32_t> room_;
  std::uint32_t waiting_ = 0;
  Wakeup arbitration_{Phase::kArbitration, Callback::to<&Router::arbitrate>(this)};
};

}  // namespace apevp
