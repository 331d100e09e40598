#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "models/link/framing.h"
#include "rtl/cosim/link/link_watch.h"

namespace apevp::cosim {

/// Works out from the incoming wire what a link must give the router, and checks that it does.
class ReceiveCheck {
 public:
  /// What the word of this cycle has completed.
  struct Heard {
    const Control* control = nullptr;
    bool accepted = false;
    bool fault = false;
    /// A link need not check the frames that it passes over.
    bool fault_is_certain = false;
  };

  explicit ReceiveCheck(LinkWatch& watch) : watch_(watch), channels_(watch.settings.channels) {}

  Heard watch_wire(bool bonded);
  /// Returns whether a word is owed.
  bool watch_port();
  void check_word(std::uint8_t channel);

  /// The link has stopped. What it had not acknowledged may or may not have got in, which its
  /// next answer will tell.
  void halt(std::uint64_t acknowledged);
  void resume_from(std::uint64_t accepted);

  std::uint64_t accepted() const { return accepted_; }
  std::uint64_t credit(std::size_t channel) const {
    return channel < channels_.size() ? channels_[channel].credit : 0;
  }
  bool holds_bad_copy() const { return bad_copies_ != 0; }
  /// A bad copy is still being read.
  bool is_padding() const;
  /// The link may have refused the header: it was mended, perhaps wrongly, or follows a bad copy.
  bool suspects_header() const { return arriving_ != nullptr && header_is_suspect_; }

 private:
  enum class Verdict : std::uint8_t { kArriving, kGood, kBad, kInDoubt };
  struct Copy {
    std::vector<Word> words;
    std::uint32_t size;
    std::uint64_t number;
    Verdict verdict = Verdict::kArriving;
  };
  struct Held {
    std::uint32_t words;
    bool bad;
  };
  struct Channel {
    std::deque<Copy> unread;
    /// Of the first of them.
    std::uint32_t words_read = 0;
    bool granted = false;
    bool padded = false;
    std::deque<Held> held;
    std::uint64_t credit = 0;
    Patience patience;
  };

  Deframer::Event next_event();
  bool begin_copy();
  bool end_copy();
  void note_fault(Heard& heard, bool bonded);
  void stop_listening();
  void pop_copy(Channel& channel);
  void erase(Channel& channel, std::size_t index);
  void take_word(Channel& channel);
  void free_words(Channel& channel, std::uint32_t words);

  LinkWatch& watch_;
  std::vector<Channel> channels_;
  Deframer deframer_;
  bool after_magic_ = false;
  bool in_frame_ = false;
  bool header_is_suspect_ = false;
  bool follows_bad_copy_ = false;
  bool discarding_ = false;
  bool awaiting_poll_ = true;
  Copy* arriving_ = nullptr;
  /// After a halt, the last cycle in which the link may still be taking words in.
  std::optional<std::uint64_t> doubt_until_;
  std::uint64_t accepted_ = 0;
  std::uint32_t bad_copies_ = 0;
};

}  // namespace apevp::cosim
