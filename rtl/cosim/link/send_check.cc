#include "rtl/cosim/link/send_check.h"

#include <algorithm>
#include <bitset>
#include <limits>

#include "models/packet/packet_codec.h"
#include "models/packet/secded.h"

namespace apevp::cosim {
namespace {

namespace control = regs::control;

constexpr std::uint64_t kMostUnacknowledged = regs::footer::kLinkSequence.max() / 2;

bool resembles(const Word& one, const Word& other) {
  constexpr std::size_t kMostDifferent = 32;
  return std::bitset<64>(one.limbs[0] ^ other.limbs[0]).count() +
             std::bitset<64>(one.limbs[1] ^ other.limbs[1]).count() <=
         kMostDifferent;
}

}  // namespace

SendCheck::SendCheck(LinkWatch& watch) : watch_(watch), credits_(watch.settings.channels) {}

void SendCheck::watch_port() {
  const LinkPins& pins = watch_.pins;
  moved_ = false;
  if (!pins.tx_valid.test() && taking()) kept_.back().starved = true;
  if (!pins.tx_valid.test()) return;
  // A word counts as given once it is shown, since its escape goes out before it is taken.
  if (!std::exchange(word_held_, !pins.tx_ready.test())) keep(pins.tx_data.word());
  if (word_held_ || kept_.back().words.size() > 1) return;
  watch_.events[kSentEvent].add();
  watch_.rtl.cover("took a packet while it could not send", paused_ || state_ != State::kInFrame);
}

void SendCheck::keep(const Word& word) {
  if (taking()) return kept_.back().words.push_back(word);
  const std::uint32_t size = words_announced(word);
  kept_.push_back({{word}, size});
  kept_.back().words.reserve(size);
  credits_.at(word.get(regs::header::kChannel)).spent += size;
  unacknowledged_words_ += size;
}

SendCheck::Said SendCheck::watch_wire() {
  Said said;
  if (!watch_.pins.wire_out_valid.test()) {
    if (state_ == State::kAnnounced) mismatch("the wire is idle after a MAGIC");
    if (state_ == State::kInFrame) {
      if (frame_.empty() || escaped_ || !packet(next_ - 1).starved) {
        mismatch("the wire is idle inside a frame, after {} of its words", frame_.size());
      }
      watch_.rtl.cover("cut a starved frame short");
      said.frame_ended = true;
    }
    state_ = State::kBetween;
    after_idle_ = true;
    return said;
  }
  const Word word = watch_.pins.wire_out.word();
  if (state_ == State::kBetween) {
    if (word != kMagicWord) {
      mismatch("phy_tx_data_o: a frame or a control word must start with MAGIC{}",
               difference(word, kMagicWord));
    }
    state_ = State::kAnnounced;
  } else if (state_ == State::kAnnounced) {
    announced(word, said);
  } else {
    said.frame_ended = check_frame_word(word);
  }
  return said;
}

void SendCheck::announced(const Word& word, Said& said) {
  said.after_idle = std::exchange(after_idle_, false);
  if (word == kStartWord) {
    watch_.rtl.cover("sent frames back to back", !said.after_idle);
    state_ = State::kInFrame;
    frame_.clear();
    return;
  }
  if (resembles(word, kStartWord)) {
    mismatch("phy_tx_data_o: START is wrong{}", difference(word, kStartWord));
  }
  if (word != seal_control(word)) {
    mismatch("phy_tx_data_o: the CRC of a control word is wrong{}",
             difference(word, seal_control(word)));
  }
  state_ = State::kBetween;
  said.control = word;
}

void SendCheck::begin_frame() {
  if (paused_) mismatch("a frame starts before the link's poll has been answered");
  if (next_ == given()) mismatch("a frame starts, but the router has given no further packet");
  Kept& kept = packet(next_++);
  // A packet that was only stored goes out as a replay, though for the first time.
  const bool again = std::exchange(kept.framed, true);
  if (again || kept.words.size() > 1) watch_.events[kRetryEvent].add(again);
  watch_.rtl.cover("replayed a packet", again);
  watch_.rtl.cover("sent numbers wrapped", wrap_link_sequence(next_) == 0);
}

Word SendCheck::expected_word() {
  const Kept& kept = packet(next_ - 1);
  if (frame_.size() == kept.words.size()) {
    mismatch("phy_tx_data_o: {} of packet {} is sent before the router has given it",
             name_of_word(kept.words[0], frame_.size()), next_ - 1);
  }
  Word& word = frame_.emplace_back(kept.words[frame_.size()]);
  if (frame_.size() == 1) {
    const std::uint64_t hops = word.get(regs::header::kHops);
    watch_.rtl.cover("hop count at its limit", hops == regs::header::kHops.max());
    word = with_ecc(word.set(regs::header::kHops, std::min(hops + 1, regs::header::kHops.max())));
  } else if (frame_.size() == kept.size) {
    seal_for_link(frame_, wrap_link_sequence(next_ - 1));
  }
  return word;
}

bool SendCheck::check_frame_word(const Word& word) {
  moved_ = true;
  if (frame_.empty()) begin_frame();
  const bool second_copy = std::exchange(escaped_, false);
  const Word expected = second_copy ? kMagicWord : expected_word();
  if (word != expected) {
    mismatch("phy_tx_data_o: {}{} of packet {} is wrong{}",
             second_copy ? "the second copy of " : "", name_of_word(frame_[0], frame_.size() - 1),
             next_ - 1, difference(word, expected));
  }
  const std::uint32_t size = packet(next_ - 1).size;
  if (!second_copy && word == kMagicWord) {
    escaped_ = true;
    watch_.events[kStuffedEvent].add();
    watch_.rtl.cover(frame_.size() + 1 == size ? "stuffed the last word" : "stuffed a word");
  }
  if (frame_.size() < size) return false;
  watch_.rtl.cover("sent the shortest packet", size == packet_words(0, false));
  state_ = State::kBetween;
  return true;
}

bool SendCheck::take_news(const Control& word) {
  for (const bool odd : {false, true}) {
    const std::size_t channel = 2 * word.get(control::kPair) + (odd ? 1 : 0);
    if (channel >= credits_.size()) continue;
    Credits& credits = credits_[channel];
    credits.returned = unwrap(word, odd ? control::kCreditOdd : control::kCreditEven,
                              credits.returned, credits.spent)
                           .value_or(credits.returned);
  }
  const std::uint64_t ack =
      unwrap(word, control::kAck, acknowledged_, given()).value_or(acknowledged_);
  if (ack == acknowledged_) return false;
  watch_.rtl.cover("one ack released several packets", ack > acknowledged_ + 1);
  for (; acknowledged_ < ack; ++acknowledged_) unacknowledged_words_ -= packet(acknowledged_).size;
  // The frame on the wire is still being compared.
  for (; first_kept_ < acknowledged_ && first_kept_ + 1 < next_; ++first_kept_) kept_.pop_front();
  return true;
}

void SendCheck::go_back() {
  watch_.rtl.cover("went back several packets", next_ > acknowledged_ + 1);
  paused_ = false;
  next_ = acknowledged_;
}

// Returns whether more room is owed.
bool SendCheck::check_room(bool open) {
  constexpr std::uint64_t kMostShown = std::numeric_limits<LinkPins::Count>::max();
  const std::uint64_t replay_room =
      given() - acknowledged_ < kMostUnacknowledged
          ? watch_.settings.replay_words -
                std::min<std::uint64_t>(unacknowledged_words_, watch_.settings.replay_words)
          : 0;
  bool owed = false;
  for (std::size_t channel = 0; channel < credits_.size(); ++channel) {
    const std::uint64_t held = credits_[channel].spent - credits_[channel].returned;
    const std::uint64_t room = std::min(
        {peer_buffer_ - std::min<std::uint64_t>(held, peer_buffer_), replay_room, kMostShown});
    const std::uint64_t shown = watch_.pins.tx_room.at<LinkPins::Count>(channel);
    if (shown > room) {
      mismatch("tx_room_o[{}] is {}, but the credits and the replay buffer leave {}", channel,
               shown, room);
    }
    watch_.rtl.cover("short of credit", open && room < watch_.settings.buffer_words / 8);
    owed = owed || (open && shown < room);
  }
  return owed;
}

bool SendCheck::check_progress(bool running) {
  const LinkPins& pins = watch_.pins;
  // A packet may wait for a whole replay, which is progress.
  if (port_patience_.exhausted(pins.tx_valid.test(), pins.tx_ready.test() || moved_)) {
    mismatch("stall: tx_ready_o stays low, and no frame is on the wire");
  }
  const bool frame_owed = running && next_ < given() && !taking();
  if (frame_patience_.exhausted(frame_owed, moved_)) {
    mismatch("stall: the link is running, but does not send packet {}", next_);
  }
  const bool room_owed =
      !taking() && !pins.tx_valid.test() && check_room(running && next_ == given());
  if (room_patience_.exhausted(room_owed, pins.wire_in_valid.test())) {
    mismatch("stall: tx_room_o shows less room than the link has been given");
  }
  return frame_owed || room_owed || state_ != State::kBetween;
}

}  // namespace apevp::cosim
