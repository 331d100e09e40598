#include "rtl/cosim/dma/dma_stimulus.h"
#include "rtl/cosim/dma/dma_world.h"

namespace apevp::cosim {
namespace {

class DmaBench final : public Bench {
 public:
  explicit DmaBench(const DataPathParams& params)
      : params_(params), design_(dma::design_for(params)) {}

  Design design() const override { return design_; }
  Clock clock() const override { return params_.clock; }
  std::vector<Action> actions() const override { return dma::DmaWorld::actions(); }
  std::vector<std::string> inexact_actions() const override { return {"stall", "limit"}; }
  std::vector<std::string> bins() const override { return dma::Scoreboard::bins(); }
  Stimulus random_stimulus(Random& random, std::uint64_t packets, bool cycle_exact) const override {
    return dma::random_stimulus(params_, random, packets, cycle_exact);
  }
  std::unique_ptr<World> make_world(const char* name, Instance* rtl, const Episode& /*episode*/,
                                    std::uint64_t seed) const override {
    return std::make_unique<dma::DmaWorld>(name, rtl, params_, seed);
  }

 private:
  DataPathParams params_;
  Design design_;
};

}  // namespace

std::unique_ptr<Bench> make_dma_bench(const NicParams& params) {
  return std::make_unique<DmaBench>(DataPathParams::of(params.ni, params.fabric.router));
}

}  // namespace apevp::cosim
