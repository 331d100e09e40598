#include <gmock/gmock.h>

#include "tests/system/workspace.h"

namespace apevp::test {
namespace {

class Traffic : public Workspace {
 protected:
  Json load(const std::string& dims, const std::string& loads, const Words& more = {},
            int status = 0) const {
    Words words{"traffic",    "apenet-plus", "--set",    "topology.dims=" + dims,
                "--load",     loads,         "--warmup", "10us",
                "--duration", "100us"};
    words.insert(words.end(), more.begin(), more.end());
    return results(words, status);
  }
};

TEST_F(Traffic, ALightLoadIsAcceptedOverTheMeanDistance) {
  const Json run = load("4x4x3", "0.3");
  const Json& row = run["results"][0];
  EXPECT_NEAR(row["accepted_load"], 0.3, 0.01);
  EXPECT_NEAR(row["hops_avg"], 1 + 1 + 2.0 / 3, 0.03);
  EXPECT_GT(row["latency_p99_ns"], row["latency_avg_ns"]);
  EXPECT_EQ(row["saturated"], false);
  EXPECT_EQ(run["counters"]["packets_sent"], run["counters"]["packets_delivered"]);
}

TEST_F(Traffic, NoLoadGivesNoFigures) {
  const Json row = load("2", "0")["results"][0];
  EXPECT_EQ(row["accepted_load"], 0);
  EXPECT_TRUE(row["latency_avg_ns"].is_null());
  EXPECT_TRUE(row["hops_avg"].is_null());
}

TEST_F(Traffic, AnOverloadedRingDrainsAndIsCalledSaturated) {
  const Json drained = load("8", "2");
  EXPECT_EQ(drained["results"][0]["saturated"], true);
  // Two links per node, and two hops per packet.
  EXPECT_LT(drained["results"][0]["accepted_load"], 1);
  EXPECT_EQ(drained["counters"]["packets_sent"], drained["counters"]["packets_delivered"]);

  const Json cut = load("8", "2", {"--no-drain"});
  EXPECT_EQ(cut["results"][0]["accepted_load"], drained["results"][0]["accepted_load"]);
  EXPECT_LT(cut["simulated_ns"], drained["simulated_ns"]);
}

TEST_F(Traffic, WithoutTheSecondChannelTheRingDeadlocks) {
  const Json run =
      load("8", "2", {"--set", "router.deadlock_avoidance=false", "--payload", "4KiB"}, 3);
  EXPECT_EQ(run["status"], "deadlock");
  EXPECT_THAT(
      run["diagnosis"].get<std::string>(),
      testing::ContainsRegex("nodes 0-7: a packet from x. channel 0 waits for x. channel 0"));
}

TEST_F(Traffic, AWindowThatIsTooShortIsWarnedOf) {
  using testing::HasSubstr;
  EXPECT_THAT(apevp({"traffic", "dnp", "--payload", "1KiB", "--load", "1.2"}).err,
              testing::ContainsRegex("at load 1.2.*only [0-9]+ packets"));
  EXPECT_THAT(apevp({"traffic", "apenet-plus", "--set", "link.latency=10us", "--load", "0.05"}).err,
              testing::AllOf(HasSubstr("--warmup is under"), HasSubstr("--duration is under")));
  EXPECT_EQ(apevp({"traffic", "apenet-plus", "--load", "0,0.2"}).err, "");
  // Saturated, so the latency is as long as the window however long that is.
  EXPECT_EQ(apevp({"traffic", "apenet-plus", "--set", "topology.dims=8", "--load", "2", "--warmup",
                   "100us", "--duration", "200us"})
                .err,
            "");
}

TEST_F(Traffic, BitErrorsLoseNoPacket) {
  const Json counters = load("3x3", "0.2", {"--set", "link.bit_error_rate=1e-5"})["counters"];
  EXPECT_GT(counters["link_retries"], 0);
  EXPECT_EQ(counters["packets_discarded"], counters["packets_poisoned"]);
  EXPECT_EQ(counters["packets_sent"], counters["packets_delivered"]);
}

}  // namespace
}  // namespace apevp::test
