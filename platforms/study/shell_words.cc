#include "platforms/study/shell_words.h"

#include <fmt/core.h>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"

namespace apevp::study {

std::vector<std::string> split_words(std::string_view text) {
  constexpr std::string_view kEscapedInQuotes = "\"\\$`\n";
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool escapes =
        letter == '\\' && at + 1 < text.size() && quote != '\'' &&
        (quote == 0 || kEscapedInQuotes.find(text[at + 1]) != std::string_view::npos);
    if (escapes && text[at + 1] == '\n') {
      ++at;
      continue;
    }
    if (quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (escapes) {
      words.back() += text[++at];
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote != 0 && letter == quote) {
      quote = 0;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw InputError(fmt::format("a {} is never closed", quote));
  return words;
}

std::string join_words(const std::vector<std::string>& words) {
  constexpr const char* kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:";
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    const bool plain = !word.empty() && word.find_first_not_of(kPlain) == std::string::npos;
    text += plain ? word : '\'' + config::replace_all(word, "'", "'\\''") + '\'';
  }
  return text;
}

}  // namespace apevp::study
