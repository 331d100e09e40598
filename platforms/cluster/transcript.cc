#include "platforms/cluster/transcript.h"

namespace apevp {

void Transcript::append(std::string_view text) {
  constexpr std::size_t kLongestLine = std::size_t{64} << 10;
  if (text_.size() <= kMostKept) {
    text_ += text.substr(0, kMostKept + 1 - text_.size());
    if (text_.size() > kMostKept) text_.replace(kMostKept, 1, "\n[the rest was not kept]\n");
  }
  if (!echo_) return;
  for (const char letter : text) {
    if (letter != '\n') line_ += letter;
    if (letter != '\n' && line_.size() < kLongestLine) continue;
    echo_(line_);
    line_.clear();
  }
}

void Transcript::end_line() {
  if (!line_.empty()) echo_(line_);
  line_.clear();
}

}  // namespace apevp
