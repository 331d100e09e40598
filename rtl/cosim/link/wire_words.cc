#include "rtl/cosim/link/wire_words.h"

#include <utility>

#include "models/link/bit_errors.h"
#include "models/packet/packet_codec.h"

namespace apevp::cosim {

void ArrivingWords::add(WireStep step, const WireMessage& message) {
  if (step == WireStep::kTail) {
    if (runs_.empty() || !runs_.back().packet || runs_.back().packet->is_complete()) return;
    Run& run = runs_.back();
    run.packet->complete(message.packet);
    run.link_sequence = message.link_sequence;
    run.flips.insert(run.flips.end(), message.flips.begin(), message.flips.end());
    return;
  }
  Run run;
  if (step == WireStep::kHead) {
    run.first_words = {kMagicWord, kStartWord, encode_header(message.packet)};
    run.first_count = kHeadWords;
    run.packet.emplace(message.packet);
    run.unstuffed.reserve(run.packet->size());
    run.unstuffed.push_back(run.first_words.back());
  } else if (step == WireStep::kControl) {
    run.first_words = {kMagicWord, seal_control(message.word)};
    run.first_count = kPreambleWords;
  } else {
    run.first_words = {message.word};
    run.first_count = 1;
  }
  run.next_time = message.arrival - (run.first_count - 1) * period_;
  run.flips = message.flips;
  runs_.push(std::move(run));
}

// Empty once the run is over, and for a word that its sender does not yet know.
std::optional<Word> ArrivingWords::next_word(Run& run) {
  if (run.taken < run.first_count) return run.first_words[run.taken];
  if (std::exchange(run.escaped, false)) return kMagicWord;
  const auto index = static_cast<std::uint32_t>(run.unstuffed.size());
  if (!run.packet || index >= run.packet->known()) return std::nullopt;
  run.unstuffed.push_back(run.packet->word(index));
  if (index + 1 == run.packet->size()) seal_for_link(run.unstuffed, run.link_sequence);
  run.escaped = run.unstuffed.back() == kMagicWord;
  return run.unstuffed.back();
}

std::optional<Word> ArrivingWords::take(Time now) {
  // A frame that turns out to be a padded copy can end before the words of its first guess do.
  while (runs_.size() > 1 && runs_[1].next_time <= now) runs_.pop();
  if (next_time() > now) return std::nullopt;
  Run& run = runs_.front();
  std::optional<Word> word = next_word(run);
  if (word) as_sent_ = *word;
  for (const std::uint32_t bit : run.flips) {
    if (word && bit / BitErrors::kWordBits == run.taken) word->flip(bit % BitErrors::kWordBits);
  }
  ++run.taken;
  run.next_time += period_;
  if (!word || (!run.packet && run.taken == run.first_count)) runs_.pop();
  return word;
}

void DepartingWords::send(const Word& word) {
  if (state_ == State::kBetween) {
    state_ = State::kAnnounced;
  } else if (state_ == State::kAnnounced && word == kStartWord) {
    state_ = State::kInFrame;
  } else if (state_ == State::kAnnounced) {
    state_ = State::kBetween;
    WireMessage message;
    message.word = word;
    message.after_idle = std::exchange(after_idle_, false);
    wire_.send(WireStep::kControl, message, 0);
  } else if (state_ == State::kInFrame && word == kMagicWord) {
    state_ = State::kEscaped;
  } else {
    send_data(word);
  }
}

void DepartingWords::send_data(const Word& word) {
  const bool footer = assembler_.take(word);
  state_ = footer ? State::kBetween : State::kInFrame;
  if (!footer && assembler_.taken() > 1) return;
  WireMessage message;
  message.packet = assembler_.packet();
  message.after_idle = std::exchange(after_idle_, false);
  message.link_sequence = footer ? word.get<std::uint16_t>(regs::footer::kLinkSequence) : 0;
  wire_.send(footer ? WireStep::kTail : WireStep::kHead, message, 0);
}

void DepartingWords::idle() {
  after_idle_ = true;
  state_ = State::kBetween;
  if (assembler_.taken() == 0) return;
  assembler_.abandon();
  WireMessage message;
  message.packet = assembler_.packet();
  message.cut_short = true;
  wire_.send(WireStep::kTail, message, 0);
}

}  // namespace apevp::cosim
