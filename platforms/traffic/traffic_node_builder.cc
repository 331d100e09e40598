#include "platforms/traffic/traffic_node_builder.h"

#include <sys/mman.h>

#include "models/router/bare_switch.h"
#include "platforms/cluster/blocks.h"
#include "platforms/cluster/network.h"

namespace apevp {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} * kMebibyte;

struct ModuleNode : sc_core::sc_module {
  ModuleNode(const sc_core::sc_module_name& name, const SwitchParams& params,
             const BlockFactories& blocks, const std::function<void(ModuleNode&)>& complete)
      : sc_module(name), fabric("switch", params, blocks) {
    complete(*this);
  }

  Switch fabric;
  std::optional<TrafficNode> node;
};

}  // namespace

TrafficNodeBuilder::TrafficNodeBuilder(const sc_core::sc_module_name& name,
                                       const Platform& platform, const RunOptions& options,
                                       const Torus& torus)
    : sc_module(name), platform_(platform), options_(options), torus_(torus) {}

bool TrafficNodeBuilder::needs_modules(const Platform& platform) {
  return platform.rtl.link.any() || platform.rtl.router.any() || TraceSink::current != nullptr;
}

TrafficNode& TrafficNodeBuilder::build(std::uint32_t node, Flow& flow) {
  if (!needs_modules(platform_)) return *nodes_.emplace_back(&build_bare(node, flow));
  new ModuleNode(
      fmt::format("node{}", node).c_str(), switch_params(platform_, node, options_.seed),
      switch_blocks(platform_, node, *options_.rtl), [&](ModuleNode& module) {
        nodes_.push_back(&module.node.emplace(module.fabric, platform_, torus_, node, flow));
      });
  return *nodes_.back();
}

TrafficNode& TrafficNodeBuilder::build_bare(std::uint32_t node, Flow& flow) {
  const SwitchParams params = switch_params(platform_, node, options_.seed);
  BareSwitch::Specs specs(params.fitted.size());
  for (std::uint32_t port = 0; port < specs.size(); ++port) {
    if (params.fitted[port]) specs[port] = &spec_of(params.link_at(port));
  }
  auto* const fabric = new (allocate(sizeof(BareSwitch)))
      BareSwitch(fmt::format("node{}.switch", node), params, specs);
  return *new (allocate(sizeof(TrafficNode))) TrafficNode(*fabric, platform_, torus_, node, flow);
}

const LinkSpec& TrafficNodeBuilder::spec_of(const LinkParams& link) {
  return specs_.try_emplace({link.lanes, link.lane_rate, link.latency, link.buffer}, link)
      .first->second;
}

// In huge pages, since every event of a large network would otherwise miss the host's TLB.
void* TrafficNodeBuilder::allocate(std::size_t bytes) {
  if (std::align(kCacheLine, bytes, free_, free_bytes_) == nullptr) {
    free_bytes_ = 16 * kHugePage;
    free_ = ::operator new (free_bytes_, std::align_val_t{kHugePage});
    madvise(free_, free_bytes_, MADV_HUGEPAGE);
  }
  free_bytes_ -= bytes;
  return std::exchange(free_, static_cast<char*>(free_) + bytes);
}

void TrafficNodeBuilder::start_of_simulation() {
  for (TrafficNode* node : nodes_) node->power_on();
}

}  // namespace apevp
