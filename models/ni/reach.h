#pragma once

#include "models/base/fifo.h"
#include "models/router/relay.h"

namespace apevp {

/// Tells which nodes are lost: cut off from this one, without a break, for longer than a cable
/// that is soon plugged back would explain.
class Reach {
 public:
  /// `changed` runs when more nodes may be lost. A fabric without a relay loses none.
  Reach(Fabric& fabric, Time patience, std::function<void()> changed);

  bool is_lost(std::uint32_t address) const;
  bool any_is_lost() const;
  /// Now, for however short a time.
  bool is_cut_off(std::uint32_t address) const;
  /// Whether any router is cut off now, and with it the packets that were passing through.
  bool network_is_split() const { return !views_.empty(); }

 private:
  struct View {
    Time since;
    std::shared_ptr<const Damage> damage;
  };

  bool has_lost(std::uint32_t node) const;
  void damage_changed();
  void patience_ended();

  Fabric& fabric_;
  Time patience_;
  std::function<void()> changed_;
  /// While the network is split: each state of it, back to the one that held `patience_` ago.
  Fifo<View> views_;
  Timer timer_{Callback::to<&Reach::patience_ended>(this)};
};

}  // namespace apevp
