// The word-exact link codec. docs/reference/wire-format.md is its specification.
#pragma once

#include <vector>

#include "models/packet/packet.h"

namespace apevp {

using regs::Control;
using regs::ControlKind;

/// MAGIC and START before a packet; also MAGIC and the word itself for any other control word.
inline constexpr std::uint32_t kPreambleWords = 2;
/// What a receiver must have seen before it can offer a packet to the router.
inline constexpr std::uint32_t kHeadWords = kPreambleWords + 1;

/// The length of `frame_packet`'s result, without building it.
inline std::uint32_t frame_words(const PacketBody& body) {
  return kPreambleWords + body.words() + body.magic_words;
}

std::vector<Word> frame_packet(const std::vector<Word>& packet_words);
/// Both add the CRC.
Control seal_control(Control control);
std::vector<Word> frame_control(Control control);

/// Turns the words of a wire back into packets and control words.
class Deframer {
 public:
  enum class Event : std::uint8_t { kNone, kHeader, kPacket, kControl, kFault };

  Event push(const Word& word);
  /// The wire was idle for a word time.
  Event idle();

  /// The unstuffed words of the latest packet so far, with its header corrected.
  const std::vector<Word>& words() const { return words_; }
  bool header_corrected() const { return header_corrected_; }
  const Control& control() const { return control_; }

 private:
  enum class State : std::uint8_t { kBetween, kAnnounced, kInPacket, kEscaped, kDiscarding };

  Event announced(const Word& word);
  Event data(Word word);
  Event fault();

  State state_ = State::kBetween;
  std::vector<Word> words_;
  bool header_corrected_ = false;
  Control control_;
};

}  // namespace apevp
