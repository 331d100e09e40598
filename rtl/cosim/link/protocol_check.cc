#include "rtl/cosim/link/protocol_check.h"

#include <algorithm>

namespace apevp::cosim {
namespace {

namespace control = regs::control;

enum DebtIndex : std::uint8_t {
  kState,
  kTrain,
  kTrained,
  kPoll,
  kAnswer,
  kNak,
  kAck,
  kCredit,
  kStatus,
  kPeerStatus,
  kSilence,
  kNoRoom
};

bool is_stopped(LinkState state) {
  return state != LinkState::kTraining && state != LinkState::kUp;
}

bool is_training(ControlKind kind) {
  return kind == ControlKind::kTrain || kind == ControlKind::kTrained;
}

}  // namespace

ProtocolCheck::ProtocolCheck(LinkWatch& watch, ReceiveCheck& receive, SendCheck& send)
    : watch_(watch),
      receive_(receive),
      send_(send),
      credits_said_(watch.settings.channels + watch.settings.channels % 2),
      recent_status_(1) {}

void ProtocolCheck::watch_state() {
  const LinkPins& pins = watch_.pins;
  paid_.reset();
  const bool on = pins.enable.test() && pins.signal.test();
  if (on && !on_) {
    on_since_ = watch_.cycle;
    trains_ = 0;
    faults_in_a_row_ = {};
  }
  on_ = on;
  const auto state = static_cast<LinkState>(pins.state.get());
  if (state != state_) check_state_change(state);
  state_ = state;
  const bool stopped = !on || is_stopped(state);
  if (stopped && !stopped_) halt();
  stopped_ = stopped;

  const auto status = static_cast<std::uint8_t>(pins.node_status.get());
  if (std::exchange(status_, status) != status) status_since_ = watch_.cycle;
  if (since(status_since_) == kPipeline) recent_status_.reset();
  recent_status_.set(status);
}

void ProtocolCheck::check_state_change(LinkState state) {
  paid_.set(kState);
  const bool settled = since(on_since_) > kPipeline && on_;
  bool caused = false;
  switch (state) {
    case LinkState::kDisabled:
    case LinkState::kNoSignal:
      caused = !settled;
      break;
    case LinkState::kTraining:
      caused = since(on_since_) <= kPipeline;
      break;
    case LinkState::kUp:
      caused = confirmed_ || !settled;
      watch_.rtl.cover(in_doubt_ || poll_id_ > 1 ? "trained again" : "trained");
      break;
    case LinkState::kSkewed:
      caused = watch_.pins.skewed.test() && since(on_since_) >= watch_.settings.training_cycles;
      watch_.rtl.cover("found the lanes skewed");
      break;
    case LinkState::kFailed:
      caused = may_fail_;
      watch_.rtl.cover(faults_in_a_row_.most > watch_.settings.retry_limit ? "gave up on faults"
                                                                           : "gave up on polls");
      break;
    default:
      break;
  }
  if (caused) return;
  mismatch("state_o goes from {} to {}, for no cause", static_cast<unsigned>(state_),
           static_cast<unsigned>(state));
}

void ProtocolCheck::halt() {
  stale_until_ = watch_.cycle + std::min(kPipeline, watch_.settings.training_cycles);
  receive_.halt(ack_said_);
  in_doubt_ = true;
  // What was under way as it stopped may not have been counted.
  for (const LinkEvent event : {kFaultEvent, kCorrectedEvent}) {
    watch_.events[event].least -= std::min<std::uint64_t>(watch_.events[event].least, 1);
  }
  bonded_ = far_end_heard_ = confirmed_ = may_fail_ = must_fail_ = false;
  sender_ = Sender::kStopped;
  timer_start_.reset();
  attempts_ = {};
  poll_owed_ = trained_owed_ = nak_owed_ = nak_after_answer_ = ack_owed_ = false;
  answer_owed_.reset();
  pairs_owed_ = 0;
}

void ProtocolCheck::fault_met(bool certain) {
  // A wrongly mended header can be one fault to the link, and then another to us.
  naks_allowed_ += 2;
  watch_.events[kFaultEvent].add(certain);
  faults_in_a_row_.add(certain);
  may_fail_ = may_fail_ || faults_in_a_row_.most > watch_.settings.retry_limit;
  must_fail_ = must_fail_ || faults_in_a_row_.least > watch_.settings.retry_limit;
  if (!certain) return;
  nak_owed_ = true;
  nak_after_answer_ = answer_owed_.has_value();
  pairs_owed_ = (1U << credits_said_.size() / 2) - 1;
}

void ProtocolCheck::heard(const Control& word) {
  const auto kind = word.get<ControlKind>(control::kKind);
  const auto id = word.get<std::uint8_t>(control::kPollId);
  const std::uint32_t all_pairs = (1U << credits_said_.size() / 2) - 1;
  good_word_heard();
  if (is_training(kind)) {
    send_.set_peer_buffer(word.get32(control::kCreditEven));
    const bool train = kind == ControlKind::kTrain;
    trained_allowed_ += train ? 1 : 0;
    trained_owed_ = trained_owed_ || (train && bonded_);
    const bool recovers = sender_ == Sender::kStopped || (train && sender_ == Sender::kRunning);
    watch_.rtl.cover("heard train while running", train && sender_ == Sender::kRunning);
    may_poll_ = may_poll_ || recovers;
    poll_owed_ = poll_owed_ || (recovers && bonded_);
    far_end_heard_ = far_end_heard_ || bonded_;
    return;
  }

  if (send_.take_news(word)) {
    attempts_.least = 0;
    attempts_.most = may_poll_ ? 1 : 0;
    poll_in_doubt_ = may_poll_;
    if (sender_ == Sender::kRunning) {
      timer_start_ =
          send_.awaits_ack() && !send_.in_frame() ? std::optional(watch_.cycle) : std::nullopt;
    }
  }
  if (bonded_) status_heard_ = word.get<std::uint8_t>(control::kNodeStatus);
  paid_.set(kPeerStatus);
  if (kind == ControlKind::kPoll) {
    polls_heard_.set(id);
    if (std::exchange(last_poll_heard_, id) != id)
      poll_met_bad_copy_ = receive_.holds_bad_copy() || receive_.is_padding();
    ++answers_allowed_;
    nak_after_answer_ = false;
    if (bonded_) answer_owed_ = id;
    watch_.rtl.cover("held an answer for a bad copy", receive_.holds_bad_copy());
  } else if (kind == ControlKind::kNak && bonded_) {
    watch_.rtl.cover(sender_ == Sender::kRunning ? "heard nak while running"
                                                 : "heard nak while polling");
    may_poll_ = may_poll_ || sender_ == Sender::kRunning;
    poll_owed_ = poll_owed_ || sender_ == Sender::kRunning;
    ack_owed_ = true;
    pairs_owed_ = all_pairs;
  } else if (kind == ControlKind::kAnswer) {
    const bool current = sender_ == Sender::kPolling && id == poll_id_;
    watch_.rtl.cover("heard a stale answer", !current);
    if (current) answered();
    if (!bonded_ && watch_.cycle <= stale_until_ && id == poll_id_ && send_.paused())
      send_.go_back();
  }
}

void ProtocolCheck::answered() {
  sender_ = Sender::kRunning;
  answered_at_ = watch_.cycle;
  confirmed_ = true;
  poll_owed_ = false;
  timer_start_.reset();
  send_.go_back();
  if (send_.empty()) attempts_ = {};
}

void ProtocolCheck::frame_ended() {
  if (sender_ == Sender::kRunning && !timer_start_ && send_.awaits_ack())
    timer_start_ = watch_.cycle;
}

void ProtocolCheck::said(const Control& word, bool after_idle) {
  const auto kind = word.get<ControlKind>(control::kKind);
  if (kind < ControlKind::kCredit || kind > ControlKind::kTrained) {
    mismatch("phy_tx_data_o: the control word {} is of no known kind", to_hex(word));
  }
  if (kind >= ControlKind::kNak && !after_idle) {
    mismatch("the control word '{}' must follow an idle cycle", name_of(kind));
  }
  // Only one control word goes between two frames, so those that rank lower may have to wait.
  if (kind >= ControlKind::kAnswer) paid_.set(kNak);
  if (kind >= ControlKind::kAnswer || kind == ControlKind::kNak) paid_.set(kPoll);
  is_training(kind) ? said_training(word, kind) : said_news(word, kind);
  bonded_ = bonded_ || (!stopped_ && watch_.cycle > stale_until_ && is_training(kind));
}

void ProtocolCheck::said_training(const Control& word, ControlKind kind) {
  const LinkSettings& settings = watch_.settings;
  const Control expected = seal_control(
      Control{}.set(control::kKind, kind).set(control::kCreditEven, settings.buffer_words));
  if (word != expected) {
    mismatch("phy_tx_data_o: the control word '{}' is wrong{}", name_of(kind),
             difference(word, expected));
  }
  if (kind == ControlKind::kTrained) {
    if (trained_allowed_-- == 0) mismatch("'trained' is sent, but no 'train' was heard");
    trained_owed_ = false;
    return;
  }
  if (stopped_ || watch_.cycle <= stale_until_) return;
  if (trains_ == 0 ? since(on_since_) < settings.training_cycles
                   : since(last_train_) + kPipeline < settings.timeout_cycles) {
    mismatch("'train' is sent before its time");
  }
  if (++trains_ > settings.retry_limit || watch_.pins.skewed.test() || confirmed_) {
    mismatch("'train' is sent, though the link should {}", confirmed_ ? "be up" : "only listen");
  }
  watch_.rtl.cover("repeated train", trains_ > 1);
  last_train_ = watch_.cycle;
  paid_.set(kTrain);
}

void ProtocolCheck::said_news(const Control& word, ControlKind kind) {
  const auto wrong = [&](const char* field, std::uint64_t found, std::uint64_t least,
                         std::uint64_t most) {
    mismatch("phy_tx_data_o: in the control word '{}', {} is {}, not {}\n  found    {}",
             name_of(kind), field, found,
             least == most ? std::to_string(least) : fmt::format("{} to {}", least, most),
             to_hex(word));
  };
  const auto count_in = [&](const char* name, Field field, std::uint64_t least,
                            std::uint64_t most) {
    const std::optional<std::uint64_t> count = unwrap(word, field, least, most);
    if (!count) wrong(name, word.get(field), least & field.max(), most & field.max());
    return *count;
  };
  const std::size_t pair = count_in("pair", control::kPair, 0, credits_said_.size() / 2 - 1);
  const auto id = word.get<std::uint8_t>(control::kPollId);
  const auto status = word.get<std::uint8_t>(control::kNodeStatus);
  if (!recent_status_[status] && since(status_since_) > kPipeline)
    wrong("node_status", status, status_, status_);
  ack_said_ = count_in("ack", control::kAck, ack_said_, receive_.accepted());
  Control expected;
  expected.set(control::kKind, kind).set(control::kPair, pair).set(control::kAck, ack_said_);
  expected.set(control::kNodeStatus, status_said_ = status);
  for (const std::size_t channel : {2 * pair, 2 * pair + 1}) {
    const Field field = channel % 2 == 0 ? control::kCreditEven : control::kCreditOdd;
    std::uint64_t& credit = credits_said_[channel];
    const std::uint64_t said = count_in(channel % 2 == 0 ? "credit_even" : "credit_odd", field,
                                        credit, receive_.credit(channel));
    if (said != std::exchange(credit, said)) paid_.set(kCredit);
    expected.set(field, credit);
  }
  if (kind == ControlKind::kPoll || kind == ControlKind::kAnswer)
    expected.set(control::kPollId, id);
  if (word != seal_control(expected)) {
    mismatch("phy_tx_data_o: the control word '{}' has bits set that must be 0{}", name_of(kind),
             difference(word, seal_control(expected)));
  }

  paid_.set(kAck).set(kStatus);
  if ((pairs_owed_ >> pair & 1) != 0) paid_.set(kCredit);
  pairs_owed_ &= ~(1U << pair);
  ack_owed_ = false;
  if (kind == ControlKind::kAnswer) said_answer(id);
  if (kind == ControlKind::kPoll) said_poll(id);
  if (kind == ControlKind::kNak) {
    if (naks_allowed_ == 0 && !receive_.suspects_header())
      mismatch("'nak' is sent, but there was no fault");
    naks_allowed_ -= std::min<std::uint64_t>(naks_allowed_, 1);
    nak_owed_ = false;
    paid_.set(kNak);
  }
  watch_.rtl.cover("announced a new status", kind == ControlKind::kStatus);
  watch_.rtl.cover("sent a bare ack", kind == ControlKind::kAck);
}

void ProtocolCheck::said_answer(std::uint8_t id) {
  if (answers_allowed_-- == 0 || !polls_heard_[id]) {
    mismatch("'answer' is sent with the id {}, but no such poll was heard", id);
  }
  if (answer_owed_ != id) return;
  if (std::exchange(poll_met_bad_copy_, false) && receive_.holds_bad_copy())
    mismatch("'answer' is sent while a poisoned copy holds its space");
  answer_owed_.reset();
  paid_.set(kAnswer);
  watch_.rtl.cover("owed nak after answer", nak_after_answer_);
  nak_owed_ = nak_owed_ || std::exchange(nak_after_answer_, false);
  if (std::exchange(in_doubt_, false)) receive_.resume_from(ack_said_);
}

void ProtocolCheck::said_poll(std::uint8_t id) {
  const bool repeated = poll_id_ == id;
  watch_.rtl.cover("repeated a poll", repeated);
  // A repeat can cross its answer on the way out.
  if (repeated && sender_ == Sender::kRunning && since(answered_at_) <= kPipeline)
    return attempts_.add(false);
  if (!bonded_) return;
  if (!std::exchange(may_poll_, false)) {
    mismatch("'poll' is sent, but there was no nak, no training and no time-out");
  }
  watch_.rtl.cover("timed out",
                   timer_start_ && since(*timer_start_) >= watch_.settings.timeout_cycles);
  poll_owed_ = false;
  paid_.set(kPoll);
  attempts_.add(!std::exchange(poll_in_doubt_, false));
  if (attempts_.least > watch_.settings.retry_limit) {
    mismatch("poll {} in a row is sent, past the retry limit", attempts_.least);
  }
  if (!repeated && sender_ == Sender::kPolling) {
    mismatch("a repeated poll has the id {}, not {}", id, *poll_id_);
  }
  // A poll that is dropped when the link stops leaves a gap.
  constexpr std::uint8_t kLargestGap = 64;
  if (static_cast<std::uint8_t>(id - poll_id_.value_or(id)) > kLargestGap) {
    mismatch("a new poll has the id {}, which does not follow {}", id, *poll_id_);
  }
  if (repeated && sender_ == Sender::kRunning) mismatch("a new poll has the id {} of the last", id);
  poll_id_ = id;
  sender_ = Sender::kPolling;
  timer_start_ = watch_.cycle;
  send_.pause();
}

void ProtocolCheck::run_timers() {
  const LinkSettings& settings = watch_.settings;
  if (timer_start_ && since(*timer_start_) + kPipeline >= settings.timeout_cycles) may_poll_ = true;
  if (timer_start_ && since(*timer_start_) == settings.timeout_cycles + kPipeline) {
    poll_owed_ = true;
  }
  may_fail_ = may_fail_ || (may_poll_ && attempts_.most >= settings.retry_limit);
}

LinkState ProtocolCheck::expected_state() const {
  if (!watch_.pins.enable.test()) return LinkState::kDisabled;
  if (!on_) return LinkState::kNoSignal;
  if (state_ == LinkState::kFailed) return state_;
  if (must_fail_) return LinkState::kFailed;
  if (watch_.pins.skewed.test() && since(on_since_) > watch_.settings.training_cycles) {
    return LinkState::kSkewed;
  }
  return confirmed_ ? LinkState::kUp : LinkState::kTraining;
}

bool ProtocolCheck::credits_are_owed() const {
  for (std::size_t channel = 0; channel < credits_said_.size(); ++channel) {
    if (credits_said_[channel] != receive_.credit(channel)) return true;
  }
  return pairs_owed_ != 0;
}

bool ProtocolCheck::check_progress() {
  const LinkPins& pins = watch_.pins;
  const LinkSettings& settings = watch_.settings;
  run_timers();
  const bool speaks = sender_ != Sender::kStopped;
  const bool training = !stopped_ && !far_end_heard_ && !speaks && !pins.skewed.test() &&
                        trains_ < settings.retry_limit;
  const bool train_due = trains_ == 0 ? since(on_since_) > settings.training_cycles
                                      : since(last_train_) > settings.timeout_cycles;
  const bool shows_room =
      !running() && std::any_of(pins.tx_room.data(), pins.tx_room.data() + pins.tx_room.bytes(),
                                [](std::uint8_t byte) { return byte != 0; });
  const std::array<Debt, kDebts> debts{
      {{expected_state() != state_, "state_o does not change as it should"},
       {training && train_due, "'train' is not sent"},
       {trained_owed_, "'trained' is not sent"},
       {poll_owed_, "'poll' is not sent"},
       {answer_owed_ && !receive_.holds_bad_copy() && !receive_.is_padding(),
        "a poll is not answered"},
       {nak_owed_, "'nak' is not sent after a fault"},
       {speaks && (ack_owed_ || (!in_doubt_ && ack_said_ != receive_.accepted())),
        "an ack is not sent"},
       {speaks && credits_are_owed(), "credits are not returned"},
       {speaks && status_said_ != status_, "the node status is not sent"},
       {confirmed_ && status_heard_ != pins.peer_status.get(),
        "peer_status_o does not follow the far end"},
       {stopped_ && pins.wire_out_valid.test(), "the link has stopped, but still sends"},
       {shows_room, "the link cannot send, but tx_room_o still shows room"}}};
  bool any_owed = false;
  for (std::size_t index = 0; index < kDebts; ++index) {
    if (patience_[index].exhausted(debts[index].owed, paid_[index]))
      mismatch("stall: {}", debts[index].what);
    any_owed = any_owed || debts[index].owed;
  }
  const bool bonding = on_ && state_ == LinkState::kTraining && !bonded_;
  return any_owed || training || bonding || timer_start_.has_value();
}

}  // namespace apevp::cosim
