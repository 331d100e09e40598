#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace apevp {

/// What is to be said about nodes when a run ends badly. Nodes with the same finding share a line.
class Findings {
 public:
  /// For any one text, nodes must come in increasing order.
  void add(std::uint32_t node, const std::string& text);
  /// Such as "nodes 0-2, 5: ...", each after a newline, in the order in which the texts first came.
  std::string lines() const;

 private:
  using Nodes = std::map<std::string, std::vector<std::uint32_t>>;

  Nodes nodes_;
  std::vector<Nodes::const_iterator> order_;
};

}  // namespace apevp
