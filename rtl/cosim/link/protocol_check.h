#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "rtl/cosim/link/receive_check.h"
#include "rtl/cosim/link/send_check.h"

namespace apevp::cosim {

/// Checks a link's control words and its state: that each has a cause, and each cause its effect.
class ProtocolCheck {
 public:
  ProtocolCheck(LinkWatch& watch, ReceiveCheck& receive, SendCheck& send);

  void watch_state();
  void heard(const Control& control);
  void good_word_heard() { faults_in_a_row_ = {}; }
  void fault_met(bool certain);
  void said(const Control& control, bool after_idle);
  void frame_ended();
  /// Returns whether anything is owed, or a timer runs.
  bool check_progress();

  /// It has sent a control word since it was last stopped.
  bool bonded() const { return bonded_; }
  bool running() const { return sender_ == Sender::kRunning && !poll_owed_; }

 private:
  enum class Sender : std::uint8_t { kStopped, kPolling, kRunning };
  /// Something that the link must do soon.
  struct Debt {
    bool owed;
    const char* what;
  };

  void halt();
  void check_state_change(LinkState state);
  void said_training(const Control& control, ControlKind kind);
  void said_news(const Control& control, ControlKind kind);
  void said_answer(std::uint8_t id);
  void said_poll(std::uint8_t id);
  void answered();
  void run_timers();
  LinkState expected_state() const;
  bool credits_are_owed() const;
  std::uint64_t since(std::uint64_t cycle) const { return watch_.cycle - cycle; }

  LinkWatch& watch_;
  ReceiveCheck& receive_;
  SendCheck& send_;

  LinkState state_ = LinkState::kDisabled;
  bool on_ = false;
  bool stopped_ = true;
  bool bonded_ = false;
  bool in_doubt_ = false;
  std::uint64_t on_since_ = 0;
  /// After a halt, what the link had begun may still come out until this cycle.
  std::uint64_t stale_until_ = 0;
  std::uint64_t last_train_ = 0;
  std::uint64_t trains_ = 0;
  bool far_end_heard_ = false;
  bool confirmed_ = false;

  Sender sender_ = Sender::kStopped;
  std::optional<std::uint8_t> poll_id_;
  std::uint64_t answered_at_ = 0;
  std::optional<std::uint64_t> timer_start_;
  LinkWatch::Tally attempts_, faults_in_a_row_;
  bool may_fail_ = false;
  bool must_fail_ = false;
  /// An ack came while a poll may have been on its way out, so that poll may not count.
  bool poll_in_doubt_ = false;
  bool may_poll_ = false;
  bool poll_owed_ = false;

  std::uint64_t trained_allowed_ = 0;
  std::uint64_t naks_allowed_ = 0;
  std::uint64_t answers_allowed_ = 0;
  std::bitset<256> polls_heard_;
  bool trained_owed_ = false;
  bool nak_owed_ = false;
  bool nak_after_answer_ = false;
  std::optional<std::uint8_t> answer_owed_;
  std::optional<std::uint8_t> last_poll_heard_;
  bool poll_met_bad_copy_ = false;
  bool ack_owed_ = false;
  std::uint32_t pairs_owed_ = 0;

  std::uint64_t ack_said_ = 0;
  std::vector<std::uint64_t> credits_said_;
  std::uint8_t status_said_ = 0;
  std::uint8_t status_heard_ = 0;
  /// The values that `node_status_i` has had since the status was last said in time.
  std::bitset<256> recent_status_;
  std::uint8_t status_ = 0;
  std::uint64_t status_since_ = 0;

  static constexpr std::size_t kDebts = 12;
  std::array<Patience, kDebts> patience_;
  std::bitset<kDebts> paid_;
};

}  // namespace apevp::cosim
