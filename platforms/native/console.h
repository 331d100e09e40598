#pragma once

#include <cstdio>

#include "platforms/cluster/transcript.h"

namespace apevp {

/// What a native program prints, on either of its two streams.
class Console : public Transcript {
 public:
  using Transcript::Transcript;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Points `stdout` and `stderr` here, until `leave`. If the program points one elsewhere, that
  /// holds from then on, for this console only.
  void enter();
  void leave();
  /// Ends an unfinished line on the terminal.
  void finish();

 private:
  struct Stream {
    Console* console;
    std::FILE* file = nullptr;  // null once the program has closed it
    std::FILE* entered = nullptr;
    std::FILE* redirected = nullptr;
  };

  static void open(Stream& stream);

  Stream out_{this};
  Stream err_{this};
};

}  // namespace apevp
