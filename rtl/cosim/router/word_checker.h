#pragma once

#include <vector>

#include "rtl/cosim/router/grant_checker.h"

namespace apevp::cosim::router {

/// Follows each granted packet through the crossbar, with a copy of the words that went in.
class WordChecker {
 public:
  WordChecker(Instance& rtl, const Shape& shape, const Pins& pins);

  /// Its input and its output must be free.
  void open(const Crossing& packet);
  /// Judges the beats of the cycle that starts. Returns whether the router holds up any word.
  bool check_beats();
  /// Throws unless the beats are still those that were judged. `when` ends the message.
  void check_unchanged(const char* when) const;
  bool has_read_all(std::uint32_t input) const { return !reading_.has(input); }

 private:
  struct Beat {
    std::uint32_t count = 0;
    bool last = false;
    std::vector<Word> words;
  };
  struct Output {
    Crossing packet{};
    std::vector<Word> words_in;
    std::uint32_t words_out = 0;
    Patience patience;
    Beat shown;
  };

  bool shows(std::uint32_t port, const Beat& beat) const;
  bool read_input(Output& output);
  bool read_output(std::uint32_t port);
  void check_route(std::uint32_t port, const Word& header) const;
  void check_word(const Output& output, Word found);

  Instance& rtl_;
  const Shape& shape_;
  const Pins& pins_;
  std::vector<Output> outputs_;
  /// The inputs and the outputs whose packet has words still to pass.
  PortSet reading_, writing_;
  /// Of this cycle: the inputs that show a beat, those whose beat is taken, and the outputs whose
  /// beat is not.
  PortSet giving_, taken_, stalled_;
};

}  // namespace apevp::cosim::router
