// The cable's messages as a word per cycle, and back.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "models/base/fifo.h"
#include "models/base/outlet.h"
#include "models/link/framing.h"
#include "models/link/wire_protocol.h"
#include "rtl/cosim/packet_words.h"

namespace apevp::cosim {

/// Gives out the words that the far end's messages stand for, each in the cycle of its arrival.
class ArrivingWords {
 public:
  explicit ArrivingWords(Time period) : period_(period) {}

  void add(WireStep step, const WireMessage& message);
  void clear() { runs_.clear(); }
  /// When the next word ends, or kNever.
  Time next_time() const { return runs_.empty() ? kNever : runs_.front().next_time; }
  /// The word that ends now, if the wire is not idle.
  std::optional<Word> take(Time now);
  /// That word without the flips of its message.
  const Word& as_sent() const { return as_sent_; }

 private:
  /// Words with no idle between them.
  struct Run {
    Time next_time = 0;
    std::array<Word, kHeadWords> first_words{};
    std::uint32_t first_count = 0;
    std::uint32_t taken = 0;
    std::vector<std::uint32_t> flips{};
    // The rest of a frame.
    std::optional<PacketReader> packet{};
    std::uint16_t link_sequence = 0;
    std::vector<Word> unstuffed{};
    bool escaped = false;
  };

  static std::optional<Word> next_word(Run& run);

  Time period_;
  Fifo<Run> runs_;
  Word as_sent_;
};

/// Sends words to a far end that is a model, as the messages that they make up. The scoreboard has
/// passed them, so they are well formed.
class DepartingWords {
 public:
  explicit DepartingWords(Outlet<WireProtocol> wire) : wire_(wire) {}

  void send(const Word& word);
  void idle();

 private:
  enum class State : std::uint8_t { kBetween, kAnnounced, kInFrame, kEscaped };

  void send_data(const Word& word);

  Outlet<WireProtocol> wire_;
  State state_ = State::kBetween;
  bool after_idle_ = true;
  PacketAssembler assembler_;
};

}  // namespace apevp::cosim
