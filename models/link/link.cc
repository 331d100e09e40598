#include "models/link/link.h"

namespace apevp {

Link::Link(const sc_core::sc_module_name& name, const LinkParams& params,
           std::unique_ptr<FlowControl> flow_control)
    : LinkBlock(name),
      context_{params,
               params.word_clock(),
               Scheduler::instance(),
               {Component::kLink, this->name()},
               router.outlet(),
               wire.outlet(),
               std::move(flow_control)},
      sender_(context_, Callback::to<&Link::confirm>(this), Callback::to<&Link::give_up>(this)),
      receiver_(context_, *this) {}

void Link::set_enabled(bool enabled) {
  if (enabled == enabled_) return;
  enabled_ = enabled;
  restart();
}

void Link::from_router(PortStep step, PortMessage& message) {
  switch (step) {
    case PortStep::kGrant:
      return receiver_.grant(message.channel);
    case PortStep::kRelease:
      return receiver_.release(message.channel);
    case PortStep::kHead:
      return sender_.head(*message.packet);
    case PortStep::kTail:
      return sender_.tail(*message.packet);
    default:
      SC_REPORT_ERROR(name(), "the router sent a step that only a port may send");
  }
}

void Link::from_wire(WireStep step, WireMessage& message) {
  if (step == WireStep::kSignal) {
    signal_ = message.signal;
    lane_skew_ = message.lane_skew;
    return restart();
  }
  if (!bonded_) return;
  if (step == WireStep::kHead) return receiver_.head(message);
  if (step == WireStep::kTail) return receiver_.tail(message);
  receiver_.control(message);
}

void Link::control_received(const Control& control) {
  faults_in_a_row_ = 0;
  const auto kind = control.get<ControlKind>(regs::control::kKind);
  if (kind != ControlKind::kTrain && kind != ControlKind::kTrained) {
    peer_status_ = control.get<std::uint8_t>(regs::control::kNodeStatus);
    return sender_.control_received(control);
  }
  context_.flow->set_peer_buffer(control.get32(regs::control::kCreditEven));
  if (kind == ControlKind::kTrain) sender_.request(ControlKind::kTrained);
  // An end that trains again takes no packets until it is polled.
  if (!sender_.stopped() && !(kind == ControlKind::kTrain && sender_.running())) return;
  // The far end can be heard. The answer to a poll will show that it hears us too.
  training_timer_.stop();
  sender_.recover();
}

void Link::packet_accepted() {
  faults_in_a_row_ = 0;
  sender_.request(ControlKind::kAck);
}

void Link::poll_settled(std::uint8_t poll_id, bool fault_since) {
  if (!bonded_) return;
  context_.flow->repeat_news();
  sender_.answer(poll_id);
  // A far end that is polling does not poll again on a NAK, so one must follow the answer.
  if (fault_since) sender_.request(ControlKind::kNak);
}

void Link::fault_met() {
  if (++faults_in_a_row_ > context_.params.retry_limit) return give_up();
  // The damaged word may have been a NAK, so say again what it would have asked for.
  context_.flow->repeat_news();
  sender_.request(ControlKind::kNak);
}

void Link::restart() {
  if (!enabled_) return halt(LinkState::kDisabled);
  if (!signal_) return halt(LinkState::kNoSignal);
  halt(LinkState::kTraining);
  trains_sent_ = 0;
  faults_in_a_row_ = 0;
  training_timer_.start(context_.scheduler.now() +
                        std::max(context_.params.training_time, context_.clock.period));
}

void Link::halt(LinkState state) {
  bonded_ = false;
  training_timer_.stop();
  sender_.stop();
  receiver_.stop();
  enter(state);
}

void Link::enter(LinkState state) {
  if (state == state_) return;
  context_.log.info("{}", describe(state));
  const bool event = state == LinkState::kUp || state_ == LinkState::kUp;
  state_ = state;
  if (event && on_change) on_change();
}

void Link::train() {
  if (lane_skew_ > context_.params.max_skew) return halt(LinkState::kSkewed);
  bonded_ = true;
  sender_.request(ControlKind::kTrain);
  // Past the limit the link only listens: a far end that starts late will speak first.
  if (++trains_sent_ >= context_.params.retry_limit) return;
  training_timer_.start(context_.scheduler.now() + context_.params.effective_retry_timeout());
}

void Link::give_up() {
  context_.log.warn("the link has failed: {} attempts in a row got nowhere (link.retry_limit)",
                    context_.params.retry_limit);
  halt(LinkState::kFailed);
}

}  // namespace apevp
