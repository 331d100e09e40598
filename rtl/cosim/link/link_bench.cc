#include "rtl/cosim/bench.h"
#include "rtl/cosim/link/link_pins.h"
#include "rtl/cosim/link/link_stimulus.h"
#include "rtl/cosim/link/link_world.h"

namespace apevp::cosim {
namespace {

class LinkBench final : public Bench {
 public:
  explicit LinkBench(const LinkParams& params) : params_(params), settings_(params) {}

  Design design() const override { return settings_.design(); }
  Clock clock() const override { return params_.word_clock(); }
  std::vector<Action> actions() const override { return link_actions(params_); }
  std::vector<std::string> inexact_actions() const override {
    return {"configure", "hiccups", "flip", "forge", "disable", "unplug"};
  }

  void check_can_be_cycle_exact() const override {
    LinkParams automatic = params_;
    automatic.retry_timeout = 0;
    const char* cause = params_.bit_error_rate > 0 ? "link.bit_error_rate is not 0"
                        : params_.effective_retry_timeout() < automatic.effective_retry_timeout()
                            ? "link.retry_timeout is shorter than 'auto'"
                            : nullptr;
    if (cause == nullptr) return;
    throw Refusal(fmt::format(
        "--cycle-exact: {}, and the model recovers from faults in other cycles than RTL", cause));
  }

  std::vector<std::string> bins() const override {
    return {
        "announced a new status",
        "cut a starved frame short",
        "erased a copy being read",
        "erased a copy unseen",
        "fault between packets",
        "fault in a packet",
        "found the lanes skewed",
        "gave up on faults",
        "gave up on polls",
        "heard a stale answer",
        "heard nak while polling",
        "heard nak while running",
        "heard train while running",
        "held an answer for a bad copy",
        "hop count at its limit",
        "mended a header",
        "one ack released several packets",
        "owed nak after answer",
        "passed over a frame",
        "poisoned a granted copy",
        "read stalled",
        "received a frame cut short",
        "received a poisoned packet",
        "received a stuffed word",
        "received numbers wrapped",
        "refused a header's channel",
        "refused a sequence number",
        "repeated a poll",
        "repeated train",
        "replayed a packet",
        "sent a bare ack",
        "sent frames back to back",
        "sent numbers wrapped",
        "sent the shortest packet",
        "short of credit",
        "stopped while receiving",
        "stuffed a word",
        "stuffed the last word",
        "timed out",
        "took a packet while it could not send",
        "trained again",
        "trained",
        "went back several packets",
    };
  }

  Stimulus random_stimulus(Random& random, std::uint64_t packets, bool cycle_exact) const override {
    return random_link_stimulus(params_, random, packets, cycle_exact);
  }

  std::unique_ptr<World> make_world(const char* name, Instance* rtl, const Episode& episode,
                                    std::uint64_t seed) const override {
    return make_link_world(name, rtl, params_, episode, seed);
  }

 private:
  LinkParams params_;
  LinkSettings settings_;
};

}  // namespace

std::unique_ptr<Bench> make_link_bench(const NicParams& params) {
  return std::make_unique<LinkBench>(params.fabric.link);
}

}  // namespace apevp::cosim
