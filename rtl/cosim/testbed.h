#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rtl/cosim/instance.h"

namespace apevp::cosim {

/// All the RTL of one simulation. The first failure stops every clock.
class Testbed {
 public:
  /// Builds a design if need be. The library must outlive the testbed.
  using Loader = std::function<const Library&(const Design& design)>;

  struct Failure {
    std::string instance;
    std::uint32_t node;
    Time time;
    std::string text;
  };

  Testbed(Loader loader, std::uint64_t seed, bool skips_idle)
      : loader_(std::move(loader)), seed_(seed), skips_idle_(skips_idle) {}

  std::function<void(Instance& instance)> on_instance;
  std::function<void()> on_failure;

  /// `name` is local to the SystemC module that is being built, if any.
  Instance& instantiate(const Design& design, const std::string& name, std::uint32_t node);

  /// `time` is that of the mistake, if it is earlier than now.
  void fail(Instance& instance, const std::string& text, std::optional<Time> time = {});
  /// Runs the `final` blocks of RTL that has not failed. They may fail it.
  void finish();
  const std::optional<Failure>& failure() const { return failure_; }
  /// The failure, with its instance and time.
  std::string diagnosis() const;

  bool skips_idle() const { return skips_idle_; }
  std::uint64_t cycles() const;

 private:
  Loader loader_;
  std::uint64_t seed_;
  bool skips_idle_;
  std::vector<std::unique_ptr<Instance>> instances_;
  std::optional<Failure> failure_;
};

}  // namespace apevp::cosim
