#pragma once

#include <optional>
#include <string>

#include "models/base/trace.h"
#include "models/link/link_params.h"
#include "models/link/wire_protocol.h"

namespace apevp {

/// What a trace and a capture call one end of a cable.
struct WireEnd {
  std::string node;
  std::string port;
};

/// Shows one direction of a cable in the trace and the capture. It stands at the receiving end,
/// where the bit errors are known, and is told of each message or word at the time of its arrival.
class WireObserver {
 public:
  static bool wanted();

  WireObserver(const LinkParams& params, const WireEnd& from, const WireEnd& to);

  /// For an end that takes messages.
  void message(WireStep step, const WireMessage& message, Time now);
  /// For an end that reads words.
  void word(const Word& sent, const Word& arrived, Time now);
  /// The wire is idle or has lost its signal, which ends any frame.
  void idle(Time now);

 private:
  void replay_words(const WireMessage& tail, Time now);
  void pass(const std::vector<Word>& sent, const std::vector<std::uint32_t>& flips, Time first);
  void finish(Deframer::Event event);
  void capture() const;
  void draw_packet();
  void draw_control() const;
  Time begin() const { return first_arrival_ - period_ - flight_time_; }
  Time end() const { return begin() + words_.size() * period_; }

  Time period_;
  Time flight_time_;
  Track track_;
  std::optional<std::uint32_t> interface_;

  /// Of a frame whose tail has not come.
  std::optional<WireMessage> head_;
  Time head_arrival_ = 0;

  /// It gets the words as they were sent, so damage never hides where a frame ends.
  Deframer deframer_;
  /// The frame so far, as it arrived.
  std::vector<Word> words_;
  std::vector<std::uint32_t> flips_;
  Time first_arrival_ = 0;
  std::uint16_t next_sequence_ = 0;
};

}  // namespace apevp
