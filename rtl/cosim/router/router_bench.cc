#include "rtl/cosim/bench.h"
#include "rtl/cosim/router/random_stimulus.h"
#include "rtl/cosim/router/router_world.h"

namespace apevp::cosim {
namespace {

class RouterBench final : public Bench {
 public:
  explicit RouterBench(const SwitchParams& params)
      : platform_{router::Shape::of(params.router, regs::kLinkPorts, params.link), params.router,
                  params.link.word_clock().period} {}

  Design design() const override { return platform_.shape.design(); }
  Clock clock() const override { return Clock::of(platform_.router.clock); }
  std::vector<Action> actions() const override { return platform_.actions(); }
  std::vector<std::string> inexact_actions() const override { return {"throttle"}; }

  std::vector<std::string> bins() const override {
    std::vector<std::string> bins{"route_plus",
                                  "route_minus",
                                  "route_local",
                                  "cut_through",
                                  "store_and_forward",
                                  "wait_for_routes",
                                  "wait_for_output",
                                  "wait_for_room",
                                  "wait_for_slow_input",
                                  "exact_fit",
                                  "contest_by_rotation",
                                  "contest_by_priority",
                                  "back_to_back",
                                  "empty_packet",
                                  "longest_packet",
                                  "withdrawn",
                                  "poisoned",
                                  "input_gap",
                                  "output_stalled",
                                  "reset_mid_packet"};
    if (platform_.shape.channels > 1) {
      bins.insert(bins.end(), {"channel_for_wrap", "channel_kept", "channels_compete"});
    }
    return bins;
  }

  Stimulus random_stimulus(Random& random, std::uint64_t packets, bool cycle_exact) const override {
    return router::draw_stimulus(platform_, random, packets, cycle_exact);
  }

  std::unique_ptr<World> make_world(const char* name, Instance* rtl, const Episode& episode,
                                    std::uint64_t seed) const override {
    return std::make_unique<router::RouterWorld>(name, platform_, rtl, episode, seed);
  }

 private:
  router::BenchPlatform platform_;
};

}  // namespace

std::unique_ptr<Bench> make_router_bench(const NicParams& params) {
  return std::make_unique<RouterBench>(params.fabric);
}

}  // namespace apevp::cosim
