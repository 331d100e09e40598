#include "platforms/check/graphviz.h"

#include <fmt/core.h>

#include <set>

#include "platforms/check/cables.h"

namespace apevp::check {

std::string to_graphviz(const NetworkShape& shape, const std::vector<Channel>& cycle) {
  std::set<End> waiting;
  for (const Channel& channel : cycle) waiting.insert(channel.out);
  std::string text = fmt::format("graph \"{}\" {{\n  edge [fontsize=8];\n", shape.kind_name());
  for (std::uint32_t router = 0; router < shape.routers(); ++router) {
    text += fmt::format("  \"{}\" [shape={}];\n", shape.router_name(router),
                        router < shape.nodes() ? "ellipse" : "box");
  }
  for_each_cable(shape, [&](End tail, End head) {
    const bool forward = waiting.count(tail) != 0;
    const bool back = waiting.count(head) != 0;
    const char* direction = !back ? "forward" : forward ? "both" : "back";
    text += fmt::format(
        "  \"{}\" -- \"{}\" [taillabel=\"{}\", headlabel=\"{}\"{}];\n",
        shape.router_name(tail.router), shape.router_name(head.router), shape.port_name(tail),
        shape.port_name(head),
        forward || back ? fmt::format(", color=red, penwidth=3, dir={}", direction) : "");
  });
  return text + "}\n";
}

}  // namespace apevp::check
