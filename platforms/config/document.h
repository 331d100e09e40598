// Strict YAML, as a tree of text that remembers its lines. It knows nothing of platforms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace apevp::config {

inline constexpr std::size_t kLargestDocument = std::size_t{1} << 20;
inline constexpr std::size_t kDeepestNesting = 16;
/// Keys and values in a document, once its aliases are expanded.
inline constexpr std::size_t kMostNodes = 200'000;

struct Node {
  enum class Kind : std::uint8_t { kEmpty, kScalar, kList, kMap };

  Kind kind = Kind::kEmpty;
  /// From 1. An entry of a map has the line of its key.
  int line = 0;
  /// Of an entry of a map.
  std::string key;
  std::string text;
  std::vector<Node> children;
  /// Of a key's value: the folder from which it names a file. Empty for the working folder.
  std::string folder{};

  /// Throws InputError unless this is one value that is not blank.
  const std::string& scalar() const;
  const Node* find(std::string_view name) const;
};

/// Where a document came from.
struct Source {
  std::string name;
  /// False for a command-line argument.
  bool has_lines = true;

  /// "FILE:LINE".
  std::string at(int line) const;
};

/// Refuses bad syntax, binary data, repeated keys, merge keys, tags, a second document and anything
/// past the limits above, with an InputError that names the place.
Node parse_document(const std::string& text, const Source& source);

}  // namespace apevp::config
