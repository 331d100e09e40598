#include "rtl/cosim/link/receive_check.h"

#include <algorithm>

#include "models/packet/packet_codec.h"

namespace apevp::cosim {

using Event = Deframer::Event;

Event ReceiveCheck::next_event() {
  const LinkPins& pins = watch_.pins;
  if (pins.wire_in_valid.test()) {
    return discarding_ ? Event::kNone : deframer_.push(pins.wire_in.word());
  }
  const Event event = deframer_.idle();
  watch_.rtl.cover("received a frame cut short", event == Event::kFault && arriving_ != nullptr);
  return std::exchange(discarding_, false) ? Event::kNone : event;
}

ReceiveCheck::Heard ReceiveCheck::watch_wire(bool bonded) {
  if (doubt_until_ && watch_.cycle > *doubt_until_) stop_listening();
  const Event event = next_event();
  if (arriving_ != nullptr && deframer_.words().size() > arriving_->words.size()) {
    arriving_->words.push_back(deframer_.words().back());
    watch_.rtl.cover("received a stuffed word", arriving_->words.back() == kMagicWord);
  }
  Heard heard;
  bool refused = false;
  if (event == Event::kControl) {
    heard.control = &deframer_.control();
    if (heard.control->get<ControlKind>(regs::control::kKind) == ControlKind::kPoll) {
      if (doubt_until_) stop_listening();
      awaiting_poll_ = false;
    }
  } else if (event == Event::kHeader) {
    watch_.rtl.cover("passed over a frame", awaiting_poll_);
    refused = (bonded || doubt_until_) && !awaiting_poll_ && !begin_copy();
  } else if (event == Event::kPacket && arriving_ != nullptr) {
    heard.accepted = end_copy();
    refused = !heard.accepted;
  }
  // Only the link knows whether the bad copy had left in time, so its own verdict counts.
  refused = refused ||
            (arriving_ != nullptr && follows_bad_copy_ && watch_.pins.events.test(kFaultEvent));
  if (refused || event == Event::kFault) note_fault(heard, bonded);
  const bool valid = watch_.pins.wire_in_valid.test();
  const Word word = valid ? watch_.pins.wire_in.word() : Word{};
  in_frame_ = valid && !heard.fault && event != Event::kPacket &&
              (in_frame_ || (after_magic_ && word == kStartWord));
  after_magic_ = word == kMagicWord;
  discarding_ = discarding_ || (refused && valid);
  return heard;
}

bool ReceiveCheck::begin_copy() {
  const Word& header = deframer_.words().front();
  const std::size_t index = header.get(regs::header::kChannel);
  if (deframer_.header_corrected()) {
    watch_.rtl.cover("mended a header");
    watch_.events[kCorrectedEvent].add(!doubt_until_);
  }
  watch_.rtl.cover("refused a header's channel", index >= channels_.size());
  if (index >= channels_.size()) return false;
  follows_bad_copy_ = holds_bad_copy() || is_padding();
  header_is_suspect_ = deframer_.header_corrected() || follows_bad_copy_;
  // A bad copy that the router has not begun to read has been erased by now, unseen.
  Channel& channel = channels_[index];
  if (channel.unread.size() > (channel.words_read > 0 ? 1 : 0) &&
      channel.unread.back().verdict == Verdict::kBad) {
    watch_.rtl.cover("erased a copy unseen");
    channel.unread.pop_back();
  }
  arriving_ = &channel.unread.emplace_back(Copy{{header}, words_announced(header), accepted_});
  if (doubt_until_) arriving_->verdict = Verdict::kInDoubt;
  arriving_->words.reserve(arriving_->size);
  return true;
}

bool ReceiveCheck::end_copy() {
  const Word& footer = arriving_->words.back();
  if (footer.get(regs::footer::kLinkSequence) != wrap_link_sequence(accepted_)) {
    watch_.rtl.cover("refused a sequence number");
    return false;
  }
  watch_.rtl.cover("received a poisoned packet", footer.test(regs::footer::kPoison));
  std::exchange(arriving_, nullptr)->verdict = doubt_until_ ? Verdict::kInDoubt : Verdict::kGood;
  watch_.rtl.cover("received numbers wrapped", wrap_link_sequence(++accepted_) == 0);
  watch_.events[kReceivedEvent].add(!doubt_until_);
  return true;
}

void ReceiveCheck::note_fault(Heard& heard, bool bonded) {
  heard.fault = true;
  heard.fault_is_certain = bonded && !(awaiting_poll_ && in_frame_) && !suspects_header();
  watch_.rtl.cover(arriving_ != nullptr ? "fault in a packet" : "fault between packets");
  stop_listening();
}

void ReceiveCheck::stop_listening() {
  if (arriving_ != nullptr) std::exchange(arriving_, nullptr)->verdict = Verdict::kBad;
  awaiting_poll_ = true;
  doubt_until_.reset();
}

bool ReceiveCheck::is_padding() const {
  return std::any_of(channels_.begin(), channels_.end(), [](const Channel& channel) {
    return channel.words_read > 0 && channel.unread.front().verdict != Verdict::kGood;
  });
}

void ReceiveCheck::halt(std::uint64_t acknowledged) {
  watch_.rtl.cover("stopped while receiving", arriving_ != nullptr);
  if (arriving_ != nullptr) arriving_->verdict = Verdict::kInDoubt;
  doubt_until_ = watch_.cycle + kPipeline;
  watch_.events[kReceivedEvent].least = std::min(watch_.events[kReceivedEvent].least, acknowledged);
  for (Channel& channel : channels_) {
    for (Copy& copy : channel.unread) {
      if (copy.verdict == Verdict::kGood && copy.number >= acknowledged) {
        copy.verdict = Verdict::kInDoubt;
      }
    }
  }
}

void ReceiveCheck::resume_from(std::uint64_t accepted) {
  accepted_ = accepted;
  watch_.events[kReceivedEvent] = {accepted, accepted};
  for (Channel& channel : channels_) {
    for (Copy& copy : channel.unread) {
      if (copy.verdict != Verdict::kInDoubt) continue;
      copy.verdict = copy.number < accepted ? Verdict::kGood : Verdict::kBad;
    }
    while (channel.unread.size() > (channel.words_read > 0 ? 1 : 0) &&
           channel.unread.back().verdict == Verdict::kBad) {
      channel.unread.pop_back();
    }
  }
}

void ReceiveCheck::check_word(std::uint8_t index) {
  Channel& channel = channels_[index];
  const Word found = watch_.pins.rx_data.word(index);
  if (channel.unread.empty()) {
    mismatch("rx_data_o[{}] shows {}, but no packet has arrived on that channel", index,
             to_hex(found));
  }
  const Copy& copy = channel.unread.front();
  const std::uint32_t place = channel.words_read;
  const bool footer = place + 1 == copy.size;
  const bool may_be_bad = copy.verdict == Verdict::kBad || copy.verdict == Verdict::kInDoubt;
  const bool has_come = place < copy.words.size() && !(footer && copy.verdict == Verdict::kBad);
  if (has_come && !channel.padded && found == copy.words[place]) return;
  if (may_be_bad && place > 0 && (footer ? found.test(regs::footer::kPoison) : found == Word{})) {
    channel.padded = true;
    if (channel.granted || watch_.pins.rx_grant.test(index)) return;
    mismatch("rx_data_o[{}] pads a bad packet that was not granted, instead of erasing it", index);
  }
  const std::string what = fmt::format("rx_data_o[{}]: {} of packet {}", index,
                                       name_of_word(copy.words[0], place), copy.number);
  if (has_come && !channel.padded)
    mismatch("{} is wrong{}", what, difference(found, copy.words[place]));
  if (!may_be_bad) mismatch("{} is shown before it has arrived", what);
  mismatch("{} follows a fault, so it must be {}, not {}", what, footer ? "poisoned" : "zero",
           to_hex(found));
}

bool ReceiveCheck::watch_port() {
  const LinkPins& pins = watch_.pins;
  bool any_owed = false;
  for (unsigned index = 0; index < channels_.size(); ++index) {
    Channel& channel = channels_[index];
    const bool valid = pins.rx_valid.test(index);
    if (pins.rx_erase.test(index)) erase(channel, index);
    channel.granted = channel.granted || pins.rx_grant.test(index);
    if (valid) check_word(static_cast<std::uint8_t>(index));
    if (!valid && pins.rx_ready.test(index)) {
      mismatch("rx_valid_o[{}] fell within a cycle; it must depend on state alone", index);
    }
    watch_.rtl.cover("read stalled", valid && !pins.rx_ready.test(index));
    if (valid && pins.rx_ready.test(index)) take_word(channel);
    if (const auto freed = pins.rx_freed.at<LinkPins::Count>(index)) free_words(channel, freed);

    const Copy* next = channel.unread.empty() ? nullptr : &channel.unread.front();
    const bool owed =
        next != nullptr && (next->verdict == Verdict::kGood || channel.words_read > 0);
    if (channel.patience.exhausted(owed, valid || pins.wire_in_valid.test())) {
      mismatch("stall: channel {} owes the router {} of packet {}{}", index,
               name_of_word(next->words[0], channel.words_read), next->number,
               next->verdict == Verdict::kGood ? "" : ", or its erasure");
    }
    any_owed = any_owed || owed;
  }
  return any_owed;
}

void ReceiveCheck::pop_copy(Channel& channel) {
  if (arriving_ == &channel.unread.front()) stop_listening();
  channel.unread.pop_front();
  channel.words_read = 0;
  channel.granted = false;
}

void ReceiveCheck::erase(Channel& channel, std::size_t index) {
  const Verdict verdict = channel.unread.empty() ? Verdict::kGood : channel.unread.front().verdict;
  if (verdict == Verdict::kGood || verdict == Verdict::kArriving) {
    mismatch("rx_erase_o[{}] is high, but the packet being read has met no fault", index);
  }
  watch_.rtl.cover("erased a copy being read");
  pop_copy(channel);
}

void ReceiveCheck::take_word(Channel& channel) {
  const std::uint32_t size = channel.unread.front().size;
  if (++channel.words_read < size) return;
  const bool bad = std::exchange(channel.padded, false);
  if (bad) {
    ++bad_copies_;
    watch_.events[kPoisonedEvent].add();
    watch_.rtl.cover("poisoned a granted copy");
  }
  channel.held.push_back({size, bad});
  pop_copy(channel);
}

void ReceiveCheck::free_words(Channel& channel, std::uint32_t words) {
  while (words > 0) {
    const Held held = channel.held.front();
    channel.held.pop_front();
    words -= held.words;
    held.bad ? --bad_copies_ : channel.credit += held.words;
  }
}

}  // namespace apevp::cosim
