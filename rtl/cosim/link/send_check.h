#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "models/link/framing.h"
#include "rtl/cosim/link/link_watch.h"

namespace apevp::cosim {

/// Keeps what the router has given a link, and checks each word of the outgoing wire and the room.
class SendCheck {
 public:
  /// What the word of this cycle has completed.
  struct Said {
    std::optional<Control> control;
    bool after_idle = false;
    bool frame_ended = false;
  };

  explicit SendCheck(LinkWatch& watch);

  void watch_port();
  Said watch_wire();
  /// Returns whether anything is owed.
  bool check_progress(bool running);

  void set_peer_buffer(std::uint32_t words) { peer_buffer_ = words; }
  /// Takes the ack and the credits. Returns whether a packet was released.
  bool take_news(const Control& control);
  /// No frame may start between a new poll and its answer, and then it is the oldest.
  void pause() { paused_ = true; }
  bool paused() const { return paused_; }
  void go_back();

  std::uint64_t acknowledged() const { return acknowledged_; }
  bool empty() const { return acknowledged_ == given(); }
  bool awaits_ack() const { return acknowledged_ < next_; }
  bool in_frame() const { return state_ == State::kInFrame; }

 private:
  enum class State : std::uint8_t { kBetween, kAnnounced, kInFrame };
  struct Kept {
    std::vector<Word> words;
    std::uint32_t size;
    /// The router was late with a word.
    bool starved = false;
    bool framed = false;
  };
  struct Credits {
    std::uint64_t spent = 0;
    std::uint64_t returned = 0;
  };

  std::uint64_t given() const { return first_kept_ + kept_.size(); }
  Kept& packet(std::uint64_t number) { return kept_[number - first_kept_]; }
  bool taking() const { return !kept_.empty() && kept_.back().words.size() < kept_.back().size; }
  void keep(const Word& word);
  void announced(const Word& word, Said& said);
  void begin_frame();
  Word expected_word();
  bool check_frame_word(const Word& word);
  bool check_room(bool open);

  LinkWatch& watch_;
  std::deque<Kept> kept_;
  std::uint64_t first_kept_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t unacknowledged_words_ = 0;
  /// The number of the next frame; the one before it is on the wire, or was last.
  std::uint64_t next_ = 0;
  bool word_held_ = false;
  bool paused_ = true;
  std::uint32_t peer_buffer_ = 0;
  std::vector<Credits> credits_;

  State state_ = State::kBetween;
  bool after_idle_ = true;
  bool escaped_ = false;
  /// The unstuffed words of the frame on the wire.
  std::vector<Word> frame_;
  bool moved_ = false;
  Patience port_patience_, frame_patience_, room_patience_;
};

}  // namespace apevp::cosim
