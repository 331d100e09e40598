#pragma once

#include <map>
#include <tlm>

#include "tests/models/simulation.h"

namespace apevp::test {

/// Sits between two sockets, and fails the test on a breach of the TLM-2.0 base protocol: the order
/// of phases, the two exclusion rules, timing, memory management and the payload's attributes.
class ProtocolChecker : public sc_core::sc_module,
                        private tlm::tlm_fw_transport_if<>,
                        private tlm::tlm_bw_transport_if<> {
 public:
  struct Request {
    bool write;
    std::uint64_t address;
    std::uint32_t length;
  };

  tlm::tlm_target_socket<> in{"in"};
  tlm::tlm_initiator_socket<> out{"out"};
  std::vector<Request> requests;
  std::size_t most_open = 0;

  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
    out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  }
  ~ProtocolChecker() override { EXPECT_EQ(open_.size(), 0U) << name() << ": never finished"; }

 private:
  using Payload = tlm::tlm_generic_payload;
  enum Stage : std::uint8_t { kRequested, kAccepted, kResponded };
  struct Open {
    Stage stage;
    Time time;
    std::uint8_t* data;
    std::uint32_t length;
  };
  /// At most one request, and one response, may be in progress.
  struct Exclusion {
    void begin(Time time) {
      EXPECT_FALSE(held) << "two " << what << " in progress";
      EXPECT_GE(time, free_from) << "overlapping " << what;
      held = true;
    }
    void end(Time time) {
      held = false;
      free_from = time;
    }

    const char* what;
    bool held = false;
    Time free_from = 0;
  };

  static Time when(const sc_core::sc_time& delay) { return now() + Scheduler::from_kernel(delay); }

  void check_request(const Payload& payload) {
    EXPECT_EQ(open_.count(&payload), 0U) << "a payload was reused while in flight";
    EXPECT_EQ(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
    EXPECT_FALSE(payload.is_dmi_allowed());
    EXPECT_NE(payload.get_data_ptr(), nullptr);
    EXPECT_GT(payload.get_data_length(), 0U);
    EXPECT_GT(payload.get_streaming_width(), 0U);
    requests.push_back({payload.is_write(), payload.get_address(), payload.get_data_length()});
  }

  void begin_request(const Payload& payload, Time time) {
    check_request(payload);
    EXPECT_TRUE(payload.has_mm() && payload.get_ref_count() > 0);
    request_.begin(time);
    open_[&payload] = {kRequested, time, payload.get_data_ptr(), payload.get_data_length()};
    most_open = std::max(most_open, open_.size());
  }

  void advance(const Payload& payload, const tlm::tlm_phase& phase, Time time) {
    ASSERT_EQ(open_.count(&payload), 1U) << phase << " outside a transaction";
    Open& open = open_[&payload];
    EXPECT_GE(time, open.time) << phase << " goes back in time";
    EXPECT_EQ(payload.get_data_ptr(), open.data);
    EXPECT_EQ(payload.get_data_length(), open.length);
    open.time = time;
    if (open.stage == kRequested) request_.end(time);
    if (phase == tlm::END_REQ) {
      EXPECT_EQ(std::exchange(open.stage, kAccepted), kRequested);
    } else if (phase == tlm::BEGIN_RESP) {
      EXPECT_NE(std::exchange(open.stage, kResponded), kResponded);
      EXPECT_NE(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
      response_.begin(time);
    } else {
      EXPECT_EQ(phase, tlm::END_RESP);
      EXPECT_EQ(open.stage, kResponded);
      response_.end(time);
      open_.erase(&payload);
    }
  }

  void follow_reply(const Payload& payload, tlm::tlm_sync_enum reply, const tlm::tlm_phase& sent,
                    const tlm::tlm_phase& phase, Time time) {
    if (reply == tlm::TLM_ACCEPTED) {
      EXPECT_EQ(phase, sent);
    } else if (reply == tlm::TLM_UPDATED) {
      advance(payload, phase, time);
    } else if (sent == tlm::BEGIN_REQ) {
      // This implies a response, and its rules. It lasts no time, so it holds up no other.
      const Time free_from = response_.free_from;
      advance(payload, tlm::BEGIN_RESP, time);
      advance(payload, tlm::END_RESP, time);
      response_.free_from = free_from;
    } else if (sent != tlm::END_RESP) {
      advance(payload, tlm::END_RESP, time);
    }
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    const tlm::tlm_phase sent = phase;
    if (sent == tlm::BEGIN_REQ) {
      begin_request(payload, when(delay));
    } else {
      EXPECT_EQ(sent, tlm::END_RESP);
      advance(payload, sent, when(delay));
    }
    const tlm::tlm_sync_enum reply = out->nb_transport_fw(payload, phase, delay);
    follow_reply(payload, reply, sent, phase, when(delay));
    return reply;
  }

  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    const tlm::tlm_phase sent = phase;
    EXPECT_TRUE(sent == tlm::END_REQ || sent == tlm::BEGIN_RESP) << sent;
    advance(payload, sent, when(delay));
    const tlm::tlm_sync_enum reply = in->nb_transport_bw(payload, phase, delay);
    follow_reply(payload, reply, sent, phase, when(delay));
    return reply;
  }

  void b_transport(Payload& payload, sc_core::sc_time& delay) override {
    check_request(payload);
    const Time start = when(delay);
    out->b_transport(payload, delay);
    EXPECT_GE(when(delay), start);
    EXPECT_NE(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
  }

  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    const std::uint64_t address = payload.get_address();
    const bool granted = out->get_direct_mem_ptr(payload, dmi);
    EXPECT_TRUE(dmi.get_start_address() <= address && address <= dmi.get_end_address());
    return granted;
  }
  unsigned transport_dbg(Payload& payload) override { return out->transport_dbg(payload); }
  void invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) override {
    in->invalidate_direct_mem_ptr(start, end);
  }

  std::map<const Payload*, Open> open_;
  Exclusion request_{"requests"};
  Exclusion response_{"responses"};
};

}  // namespace apevp::test
