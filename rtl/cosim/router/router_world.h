#pragma once

#include <memory>
#include <vector>

#include "rtl/cosim/router/bench_port.h"
#include "rtl/cosim/router/bench_setup.h"
#include "rtl/cosim/router/router_adapter.h"

namespace apevp::cosim::router {

/// A router, in RTL unless `rtl` is null, with a BenchPort on each port.
class RouterWorld final : public World {
 public:
  RouterWorld(const sc_core::sc_module_name& name, const BenchPlatform& platform, Instance* rtl,
              const Episode& episode, std::uint64_t seed);

  void start() override;
  void apply(const Step& step) override;
  void stop() override;
  std::uint64_t packets() const override { return packets_; }

 private:
  struct Origin {
    Route from;
    bool bad;
  };

  void send(const Step& step);
  void disable(Time duration);
  void delivered(std::uint32_t port, const Packet& packet);

  Setup setup_;
  Clock clock_;
  Instance* rtl_;
  std::uint64_t seed_;
  Random random_;
  std::unique_ptr<RouterBlock> router_;
  /// The same as `router_`, if that is RTL.
  RouterAdapter* adapter_ = nullptr;
  std::vector<std::unique_ptr<BenchPort>> ports_;
  /// By the packet's number, which it carries as its sequence.
  std::vector<Origin> origins_;
  std::uint32_t disables_ = 0;
  std::uint64_t packets_ = 0;
  bool stopped_ = false;
};

}  // namespace apevp::cosim::router
