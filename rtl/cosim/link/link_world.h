#pragma once

#include <memory>
#include <vector>

#include "rtl/cosim/bench.h"

namespace apevp::cosim {

/// The values of a step's `end`, `target`, `field` and `fill`.
enum LinkEnd : std::uint8_t { kNearEnd, kFarEnd };
enum FlipTarget : std::uint8_t { kFlipHead, kFlipBody, kFlipControl, kFlipTargets };
enum Forgery : std::uint8_t { kForgeSequence, kForgeChannel, kForgeAck, kForgeries };
enum Fill : std::uint8_t { kRandomFill, kMagicFill, kMixedFill };

/// The most payload of a packet that fits the buffers.
std::uint32_t largest_payload(const LinkParams& params);
std::vector<Action> link_actions(const LinkParams& params);

/// The block at the near end of a cable, a model at the far end, and a stand-in router at each.
std::unique_ptr<World> make_link_world(const char* name, Instance* rtl, LinkParams params,
                                       const Episode& episode, std::uint64_t seed);

}  // namespace apevp::cosim
