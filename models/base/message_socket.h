// TLM-2.0 sockets for our own protocols. Each carries one-way steps in both directions, on the
// non-blocking paths alone. They are lighter than the tlm_utils convenience sockets.
#pragma once

#include <functional>
#include <tlm>

#include "models/base/outlet.h"
#include "models/base/scheduler.h"

namespace apevp {

inline constexpr unsigned kMessageSocketWidth = 128;

template <class Protocol>
using MessageHandler =
    std::function<void(typename Protocol::tlm_phase_type step,
                       typename Protocol::tlm_payload_type& message, Time delay)>;

template <class Protocol>
class MessageInitiator final : public tlm::tlm_initiator_socket<kMessageSocketWidth, Protocol, 1,
                                                                sc_core::SC_ZERO_OR_MORE_BOUND>,
                               private tlm::tlm_bw_transport_if<Protocol> {
  using Step = typename Protocol::tlm_phase_type;
  using Message = typename Protocol::tlm_payload_type;

 public:
  MessageInitiator(const char* name, MessageHandler<Protocol> handler)
      : MessageInitiator::tlm_initiator_socket(name), handler_(std::move(handler)) {
    this->bind(static_cast<tlm::tlm_bw_transport_if<Protocol>&>(*this));
  }

  bool bound() const { return this->size() > 0; }
  Outlet<Protocol> outlet() { return Outlet<Protocol>::template to<&MessageInitiator::send>(this); }

  void send(Step step, Message& message, Time delay) {
    sc_core::sc_time annotated = delay == 0 ? sc_core::sc_time() : Scheduler::to_kernel(delay);
    (*this)->nb_transport_fw(message, step, annotated);
  }

 private:
  tlm::tlm_sync_enum nb_transport_bw(Message& message, Step& step,
                                     sc_core::sc_time& delay) override {
    handler_(step, message, delay.value() == 0 ? 0 : Scheduler::from_kernel(delay));
    return tlm::TLM_ACCEPTED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  MessageHandler<Protocol> handler_;
};

template <class Protocol>
class MessageTarget final : public tlm::tlm_target_socket<kMessageSocketWidth, Protocol, 1,
                                                          sc_core::SC_ZERO_OR_MORE_BOUND>,
                            private tlm::tlm_fw_transport_if<Protocol> {
  using Step = typename Protocol::tlm_phase_type;
  using Message = typename Protocol::tlm_payload_type;

 public:
  MessageTarget(const char* name, MessageHandler<Protocol> handler)
      : MessageTarget::tlm_target_socket(name), handler_(std::move(handler)) {
    this->bind(static_cast<tlm::tlm_fw_transport_if<Protocol>&>(*this));
  }

  Outlet<Protocol> outlet() { return Outlet<Protocol>::template to<&MessageTarget::send>(this); }

  void send(Step step, Message& message, Time delay) {
    sc_core::sc_time annotated = delay == 0 ? sc_core::sc_time() : Scheduler::to_kernel(delay);
    (*this)->nb_transport_bw(message, step, annotated);
  }

 private:
  tlm::tlm_sync_enum nb_transport_fw(Message& message, Step& step,
                                     sc_core::sc_time& delay) override {
    handler_(step, message, delay.value() == 0 ? 0 : Scheduler::from_kernel(delay));
    return tlm::TLM_ACCEPTED;
  }
  void b_transport(Message& /*message*/, sc_core::sc_time& /*delay*/) override {
    SC_REPORT_ERROR("apevp", "this protocol has no blocking transport");
  }
  bool get_direct_mem_ptr(Message& /*message*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(Message& /*message*/) override { return 0; }

  MessageHandler<Protocol> handler_;
};

}  // namespace apevp
