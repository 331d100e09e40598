#include "models/link/framing.h"

#include "models/packet/packet_codec.h"
#include "models/packet/secded.h"

namespace apevp {
namespace {

std::uint32_t control_crc(const Control& control) {
  return crc32_of(control.bytes(), regs::control::kCrc.lsb / 8);
}

}  // namespace

std::vector<Word> frame_packet(const std::vector<Word>& packet_words) {
  std::vector<Word> frame{kMagicWord, kStartWord};
  for (const Word& word : packet_words) frame.insert(frame.end(), word == kMagicWord ? 2 : 1, word);
  return frame;
}

Control seal_control(Control control) {
  return control.set(regs::control::kCrc, control_crc(control));
}

std::vector<Word> frame_control(Control control) { return {kMagicWord, seal_control(control)}; }

Deframer::Event Deframer::push(const Word& word) {
  const bool magic = word == kMagicWord;
  switch (state_) {
    case State::kBetween:
      if (!magic) return fault();
      state_ = State::kAnnounced;
      break;
    case State::kAnnounced:
      return announced(word);
    case State::kInPacket:
      if (!magic) return data(word);
      state_ = State::kEscaped;
      break;
    case State::kEscaped:
      state_ = State::kInPacket;
      return magic ? data(word) : fault();
    case State::kDiscarding:
      break;
  }
  return Event::kNone;
}

Deframer::Event Deframer::idle() {
  const bool cut_short = state_ != State::kBetween && state_ != State::kDiscarding;
  state_ = State::kBetween;
  return cut_short ? Event::kFault : Event::kNone;
}

Deframer::Event Deframer::announced(const Word& word) {
  if (word == kStartWord) {
    state_ = State::kInPacket;
    words_.clear();
    return Event::kNone;
  }
  if (word.get32(regs::control::kCrc) != control_crc(word)) return fault();
  control_ = word;
  state_ = State::kBetween;
  return Event::kControl;
}

Deframer::Event Deframer::data(Word word) {
  if (words_.empty()) {
    const EccResult ecc = correct_header(word);
    if (ecc == EccResult::kUncorrectable) return fault();
    if (word.get(regs::header::kLength) > regs::kMaxPayload) return fault();
    header_corrected_ = ecc == EccResult::kCorrected;
    words_.push_back(word);
    return Event::kHeader;
  }
  words_.push_back(word);
  if (words_.size() < words_announced(words_.front())) return Event::kNone;
  if (!link_crc_holds(words_)) return fault();
  state_ = State::kBetween;
  return Event::kPacket;
}

Deframer::Event Deframer::fault() {
  state_ = State::kDiscarding;
  return Event::kFault;
}

}  // namespace apevp
