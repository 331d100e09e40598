#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/base/time.h"
#include "rtl/cosim/design.h"
#include "rtl/cosim/errors.h"
#include "rtl/cosim/pin.h"

namespace apevp::cosim {

class Testbed;

/// One Verilated top module, with its clock `clk_i`, its reset `rst_ni` and perhaps `idle_o`.
///
/// A cycle is: drive the inputs, `settle`, read the outputs, `clock`. The outputs that depend on
/// state alone can then be read at once. Both throw Mismatch if the RTL stops itself.
class Instance {
 public:
  /// Runs before each rising edge, with the pins as that edge samples them.
  using Probe = std::function<void(Time edge, Time period)>;

  Instance(Testbed& testbed, const Library& library, std::string name, std::uint32_t node,
           std::uint64_t seed);

  Testbed& testbed() const { return testbed_; }
  const std::string& name() const { return name_; }
  std::uint32_t node() const { return node_; }
  const Library& library() const { return library_; }
  plugin::Model& model() const { return *model_; }
  const std::vector<plugin::Port>& ports() const { return ports_; }

  /// These throw Refusal unless the module has such a pin.
  Pin input(const std::string& name, unsigned width) { return claim(name, width, true); }
  Pin output(const std::string& name, unsigned width) { return claim(name, width, false); }
  /// Throws Refusal if an input has not been asked for.
  void check_all_driven() const;

  /// Zeroes the inputs, calls `drive_settings`, and holds the reset for two edges. No time passes.
  void reset(const std::function<void()>& drive_settings, Time period);
  /// Lets the outputs follow the inputs. It may be called again when they change.
  void settle();
  void clock(Time period);
  /// Runs the RTL's `final` blocks.
  void finish();
  /// At the last edge the RTL said that the edge would change nothing.
  bool was_idle() const { return was_idle_; }
  /// From now on, an idle edge that changes an output is a Mismatch.
  void check_idle_edges() { checks_idle_ = true; }
  std::uint64_t cycles() const { return cycles_; }

  void add_probe(Probe probe) { probes_.push_back(std::move(probe)); }
  /// Shows the probes the cycle that a failure has cut short.
  void probe_last_cycle();

  /// Counts a hit of a functional coverage bin, if the bins are kept.
  void cover(const char* bin, bool hit = true) {
    if (hit && bins_ != nullptr) ++bins_->at(bin);
  }
  void keep_bins(std::map<std::string, std::uint64_t>& bins) { bins_ = &bins; }

 private:
  Pin claim(const std::string& name, unsigned width, bool input);
  std::string output_bytes() const;
  void eval();
  template <class Action>
  void run_rtl(const Action& action);
  void show_printed();

  Testbed& testbed_;
  const Library& library_;
  std::string name_;
  std::uint32_t node_;
  std::unique_ptr<plugin::Model> model_;
  std::vector<plugin::Port> ports_;
  std::vector<bool> claimed_;
  Pin clock_, reset_, idle_;
  bool clock_fell_ = false;
  bool was_idle_ = false;
  bool checks_idle_ = false;
  std::uint64_t cycles_ = 0;
  Time last_edge_ = 0;
  Time period_ = 0;
  std::vector<Probe> probes_;
  std::map<std::string, std::uint64_t>* bins_ = nullptr;
};

}  // namespace apevp::cosim
