#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace apevp {

/// What is to be said about nodes and switches when a run ends badly. Those with the same finding
/// share a line.
class Findings {
 public:
  /// For any one text, nodes must come in increasing order.
  void add(std::uint32_t node, const std::string& text);
  void add_switch(std::uint32_t id, const std::string& text);
  /// Such as "nodes 0-2, 5: ...", each after a newline, in the order in which the texts first came.
  std::string lines() const;

 private:
  /// By whether they are switches, and by the text.
  using Nodes = std::map<std::pair<bool, std::string>, std::vector<std::uint32_t>>;

  void insert(bool is_switch, std::uint32_t id, const std::string& text);

  Nodes nodes_;
  std::vector<Nodes::const_iterator> order_;
};

}  // namespace apevp
