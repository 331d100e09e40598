#include "rtl/cosim/link/link_stimulus.h"

#include <algorithm>

#include "rtl/cosim/link/link_pins.h"
#include "rtl/cosim/link/link_world.h"

namespace apevp::cosim {
namespace {

/// Writes one episode. It keeps a rough clock, so that steps fall while packets are under way.
class Author {
 public:
  Author(const LinkParams& params, Random& random)
      : params_(params),
        random_(random),
        round_trip_(2 * params.flight_time() / params.word_clock().period + 16),
        training_(LinkSettings(params).training_cycles + 3 * round_trip_),
        short_timeout_(round_trip_ + 100) {}

  // The kinds of episode. Each returns how many packets are sure to come through.
  std::uint64_t clean();
  std::uint64_t congested();
  std::uint64_t tiny_packets();
  std::uint64_t hiccups();
  std::uint64_t aimed_errors();
  std::uint64_t noise();
  std::uint64_t outages();
  std::uint64_t silent_far_end();
  std::uint64_t error_storm();
  std::uint64_t skewed();
  std::uint64_t cut_mid_packet();

  Episode finish() { return std::exchange(episode_, {}); }

 private:
  std::uint64_t pick(std::uint64_t bound) { return random_.below(bound); }
  std::uint64_t one_in(std::uint64_t odds) { return pick(odds) == 0 ? 1 : 0; }
  void add(const char* action, std::map<std::string, std::uint64_t> arguments = {}) {
    episode_.steps.push_back({cycle_, action, std::move(arguments)});
  }
  std::uint64_t length();
  void send(std::uint64_t end, std::uint64_t bytes);
  void vary_sinks();
  void flip(std::uint64_t end);
  void spoil_granted_copy();
  /// Calls `between` after each packet.
  template <class Between>
  std::uint64_t traffic(std::uint64_t count, const Between& between);

  const LinkParams& params_;
  Random& random_;
  std::uint64_t round_trip_;
  std::uint64_t training_;
  std::uint64_t short_timeout_;
  std::uint64_t cycle_ = 0;
  std::uint64_t intact_ = 0;
  Episode episode_;
};

std::uint64_t Author::length() {
  const std::uint64_t most = largest_payload(params_);
  const std::array<std::uint64_t, 8> choices{
      0,         pick(18),      pick(64),  pick(200),
      pick(200), 16 * pick(16), pick(600), one_in(4) != 0 ? most - pick(2) : pick(most / 3 + 1)};
  return std::min(most, choices[pick(choices.size())]);
}

void Author::send(std::uint64_t end, std::uint64_t bytes) {
  const std::uint64_t poison = one_in(30);
  intact_ += 1 - poison;
  add("send", {{"end", end},
               {"channel", pick(params_.channels)},
               {"length", bytes},
               {"fill", pick(3)},
               {"hops", one_in(10) != 0 ? 1023 - pick(2) : pick(1024)},
               {"raw", one_in(3)},
               {"poison", poison},
               {"cut_through", one_in(3)},
               {"lag", one_in(3) * pick(17)}});
}

void Author::vary_sinks() {
  add("sink", {{"end", pick(2)},
               {"hold", one_in(3) != 0 ? pick(150) : pick(3)},
               {"whole", one_in(4)},
               {"linger", one_in(6) * pick(round_trip_ + 50)}});
}

void Author::flip(std::uint64_t end) {
  const std::uint64_t target = pick(kFlipTargets);
  // Most flips in a head hit the header, in ones, twos and threes, and some its channel.
  const bool header = target == kFlipHead && one_in(4) == 0;
  add("flip", {{"end", end},
               {"target", target},
               {"word", header ? 2 : pick(300)},
               {"bit", one_in(4) != 0 ? pick(5) : pick(128)},
               {"bits", header ? 1 + pick(3) : 1},
               {"stride", one_in(2) != 0 ? 1 : 1 + pick(63)}});
}

// The poisoned copy holds its space until after the poll has come.
void Author::spoil_granted_copy() {
  add("sink", {{"linger", 2 * round_trip_}});
  add("flip", {{"end", kFarEnd}, {"word", pick(300)}});
  send(kFarEnd, length());
  cycle_ += 4 * round_trip_;
  add("sink");
}

template <class Between>
std::uint64_t Author::traffic(std::uint64_t count, const Between& between) {
  cycle_ = std::max(cycle_, pick(training_));
  for (; count > 0; --count) {
    const std::uint64_t bytes = length();
    send(pick(2), bytes);
    cycle_ += one_in(12) != 0 ? pick(2 * round_trip_) : pick(bytes / kWordBytes + 6);
    if (one_in(15) != 0) vary_sinks();
    if (one_in(25) != 0) add("status", {{"end", pick(2)}, {"value", pick(256)}});
    between();
  }
  return intact_;
}

std::uint64_t Author::clean() {
  return traffic(200, [] {});
}

// Both buffers fill, and the senders run out of credit.
std::uint64_t Author::congested() {
  const std::uint64_t words = std::min(params_.buffer / kWordBytes * params_.channels, 16384U);
  const std::uint64_t most = largest_payload(params_);
  for (const std::uint64_t end : {kNearEnd, kFarEnd}) {
    add("sink", {{"end", end}, {"hold", training_ + 3 * words}});
    for (std::uint64_t sent = 0; sent < 2 * words;) {
      const std::uint64_t bytes = pick(most + 1);
      send(end, bytes);
      sent += bytes / kWordBytes + 3;
    }
  }
  cycle_ = training_ + 2 * words;
  for (const std::uint64_t end : {kNearEnd, kFarEnd}) add("sink", {{"end", end}, {"hold", 0}});
  return intact_;
}

// Enough for the sequence numbers to wrap. They are cheap, and count for little.
std::uint64_t Author::tiny_packets() {
  for (std::uint64_t count = 0; count < regs::footer::kLinkSequence.max() + 100; ++count) {
    for (const std::uint64_t end : {kNearEnd, kFarEnd}) send(end, pick(2));
    if (one_in(50) != 0) add("forge", {{"field", kForgeAck}});
    cycle_ += 4;
  }
  return 1;
}

std::uint64_t Author::hiccups() {
  // The second packet is erased before the slow reader has got to it.
  add("hiccups", {{"read_stall", 950}});
  for (const bool spoilt : {false, true}) {
    cycle_ += spoilt ? 40 : training_;
    if (spoilt) add("flip", {{"end", kFarEnd}});
    add("send", {{"end", kFarEnd}, {"length", std::min(256U, largest_payload(params_))}});
  }
  return traffic(150, [this] {
    if (one_in(20) != 0) add("hiccups", {{"read_stall", pick(950)}, {"send_gap", pick(20)}});
    if (one_in(4) != 0) flip(kFarEnd);
  });
}

std::uint64_t Author::aimed_errors() {
  add("configure", {{"timeout", one_in(3) != 0 ? 0 : short_timeout_ + pick(600)}});
  return traffic(250, [this] {
    if (one_in(20) != 0) add("forge", {{"field", pick(kForgeries)}});
    if (one_in(30) != 0) spoil_granted_copy();
    if (one_in(3) == 0) return;
    flip(one_in(3) != 0 ? kNearEnd : kFarEnd);
    cycle_ += pick(2 * round_trip_);
  });
}

// A time-out shorter than the round trip brings repeated polls and stale answers.
std::uint64_t Author::noise() {
  add("configure", {{"bits_per_error", 60'000 + pick(60'000)}, {"timeout", round_trip_ * 2 / 3}});
  return traffic(150, [] {});
}

std::uint64_t Author::outages() {
  // It misses the far end's `train`, and so first hears `trained`.
  add("disable");
  cycle_ = training_;
  add("enable");
  return traffic(150, [this] {
    if (one_in(12) == 0) return;
    const std::uint64_t end = pick(3);
    end == 2 ? add("unplug") : add("disable", {{"end", end}});
    cycle_ += one_in(4) != 0 ? 0 : pick(one_in(3) != 0 ? 2500 : round_trip_);
    end == 2 ? add("plug") : add("enable", {{"end", end}});
    cycle_ += training_;
  });
}

// The near end trains to nobody, is heard late, and then polls until it gives up.
std::uint64_t Author::silent_far_end() {
  const std::uint64_t limit = 2 + pick(4);
  add("configure", {{"timeout", short_timeout_}, {"retry_limit", limit}});
  add("disable", {{"end", kFarEnd}});
  const std::uint64_t patience = (limit + 3) * (short_timeout_ + 20) + 1500;
  cycle_ = training_ + patience;
  for (int round = 0; round < 2; ++round) {
    add("enable", {{"end", kFarEnd}});
    cycle_ += training_;
    send(kNearEnd, pick(16));
    cycle_ += 2 * round_trip_;
    add("disable", {{"end", kFarEnd}});
    send(kNearEnd, pick(16));
    cycle_ += patience;
    add("disable");
    add("enable");
  }
  add("enable", {{"end", kFarEnd}});
  return 0;
}

std::uint64_t Author::error_storm() {
  const std::uint64_t limit = 3 + pick(4);
  add("configure", {{"timeout", 40 * short_timeout_}, {"retry_limit", limit}});
  cycle_ = training_;
  // The first run of bad words stops one short of the limit.
  for (const std::uint64_t faults : {limit, limit + 1}) {
    for (std::uint64_t count = 0; count < faults; ++count) {
      add("flip",
          {{"end", kFarEnd}, {"target", kFlipControl}, {"word", pick(2)}, {"bit", pick(128)}});
    }
    for (std::uint64_t count = 1; count <= faults + 2; ++count, cycle_ += 6) {
      add("status", {{"end", kFarEnd}, {"value", faults * 16 + count}});
    }
    cycle_ += 3 * round_trip_;
  }
  episode_.cut = cycle_ + 1500;
  return 0;
}

std::uint64_t Author::skewed() {
  add("configure", {{"skewed", 1}});
  send(kNearEnd, 0);
  episode_.cut = training_ + 1500;
  return 0;
}

std::uint64_t Author::cut_mid_packet() {
  cycle_ = training_;
  traffic(20, [] {});
  for (int count = 0; count < 6; ++count) send(count % 2, largest_payload(params_));
  episode_.cut = cycle_ + round_trip_ + pick(largest_payload(params_) / kWordBytes);
  return 0;
}

}  // namespace

Stimulus random_link_stimulus(const LinkParams& params, Random& random, std::uint64_t packets,
                              bool cycle_exact) {
  using Kind = std::uint64_t (Author::*)();
  std::vector<Kind> kinds{&Author::clean, &Author::cut_mid_packet, &Author::congested};
  if (!cycle_exact) {
    kinds.insert(kinds.end(),
                 {&Author::aimed_errors, &Author::hiccups, &Author::outages, &Author::noise,
                  &Author::silent_far_end, &Author::error_storm, &Author::skewed});
  }
  Stimulus stimulus;
  for (std::uint64_t done = 0; done < packets;) {
    Author author(params, random);
    const std::size_t turn = stimulus.size();
    done += (author.*(turn == kinds.size() ? &Author::tiny_packets : kinds[turn % kinds.size()]))();
    stimulus.push_back(author.finish());
  }
  return stimulus;
}

}  // namespace apevp::cosim
