#pragma once

#include <vector>

#include "rtl/cosim/router/grant_checker.h"
#include "rtl/cosim/router/word_checker.h"

namespace apevp::cosim::router {

/// Judges a router by its pins alone, from one reset on, and throws Mismatch. Each check must run
/// before the ports act on the pins that it reads, so that no mistake reaches a model.
///
/// Each flow stays in order if these checks pass: only the first packet of a buffer can be granted,
/// its route is fixed, and an output carries one packet at a time.
class Scoreboard {
 public:
  Scoreboard(Instance& rtl, const Shape& shape, const Pins& pins);

  void before_edge();
  /// Before any input changes.
  void after_edge();
  /// Once a cycle, when the beats that the inputs give have settled.
  void check_beats();
  /// Whenever the outputs have settled.
  void check_releases();

  /// The router has something to do, whatever its inputs do next.
  bool owed() const { return grant_owed_ || word_owed_ || !release_owed_.empty(); }
  PortSet starved() const { return grants_.starved(); }
  std::optional<Route> route(std::uint32_t destination, Route from) const {
    return grants_.route(destination, from);
  }

 private:
  void check_grants_unchanged(const char* when) const;

  Instance& rtl_;
  const Pins& pins_;
  GrantChecker grants_;
  WordChecker words_;
  PortSet busy_inputs_, busy_outputs_;
  /// Of this cycle.
  PortSet granted_, released_;
  /// By input: the output that its packet holds.
  std::vector<std::uint32_t> output_of_;
  std::vector<Patience> release_patience_;
  PortSet release_owed_;
  bool grant_owed_ = false;
  bool word_owed_ = false;
};

}  // namespace apevp::cosim::router
