#include "platforms/config/text.h"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>

namespace apevp::config {

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u2009", "\u202f"}) {
      if (text.substr(0, space.size()) == space) text.remove_prefix(space.size());
      if (text.size() >= space.size() && text.substr(text.size() - space.size()) == space) {
        text.remove_suffix(space.size());
      }
    }
  }
  return text;
}

std::string replace_all(std::string_view text, std::string_view old, std::string_view fresh) {
  std::string result;
  for (std::size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(fresh);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char letter : text) {
    if (letter == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += letter;
    }
  }
  return pieces;
}

std::string loose_form(std::string_view name) {
  std::string form = lowercase(trim(name));
  for (const char* joiner : {"-", "_", "/", " "}) form = replace_all(form, joiner, "");
  return form;
}

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string shown;
  for (auto next = text.begin(); next != text.end();) {
    auto end = next;
    const utf::code_point point = utf::utf_traits<char>::decode(end, text.end());
    const bool control = point < 0x20 || (point >= 0x7F && point < 0xA0);
    if (control || point == utf::illegal || point == utf::incomplete) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(*next++));
    } else {
      shown.append(next, end);
      next = end;
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  return "'" + printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

std::string one_of(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (index > 0) text += index + 1 == names.size() ? " or " : ", ";
    text += names[index];
  }
  return text;
}

}  // namespace apevp::config
