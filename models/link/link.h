#pragma once

#include "models/link/link_block.h"
#include "models/link/link_receiver.h"
#include "models/link/link_sender.h"

namespace apevp {

/// The model of an APElink controller: a sender, a receiver and the training that starts them.
class Link final : public LinkBlock, private LinkReceiver::Listener {
 public:
  Link(const sc_core::sc_module_name& name, const LinkParams& params,
       std::unique_ptr<FlowControl> flow_control);

  void set_enabled(bool enabled) override;
  void set_node_status(std::uint8_t status) override { sender_.set_node_status(status); }
  LinkState state() const override { return wire.bound() ? state_ : LinkState::kAbsent; }
  std::uint8_t peer_status() const override { return peer_status_; }
  const LinkStats& stats() const override { return context_.stats; }

 private:
  void from_router(PortStep step, PortMessage& message) override;
  void from_wire(WireStep step, WireMessage& message) override;

  void control_received(const Control& control) override;
  void packet_accepted() override;
  void space_freed() override { sender_.request(ControlKind::kCredit); }
  void poll_settled(std::uint8_t poll_id, bool fault_since) override;
  void fault_met() override;

  void restart();
  void halt(LinkState state);
  void enter(LinkState state);
  void train();
  void confirm() { enter(LinkState::kUp); }
  void give_up();

  LinkContext context_;
  LinkSender sender_;
  LinkReceiver receiver_;
  Timer training_timer_{Callback::to<&Link::train>(this)};

  LinkState state_ = LinkState::kDisabled;
  bool enabled_ = false;
  bool signal_ = false;
  bool bonded_ = false;
  Time lane_skew_ = 0;
  std::uint32_t trains_sent_ = 0;
  std::uint32_t faults_in_a_row_ = 0;
  std::uint8_t peer_status_ = 0;
};

}  // namespace apevp
