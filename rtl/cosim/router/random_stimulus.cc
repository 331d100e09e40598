#include "rtl/cosim/router/random_stimulus.h"

#include <algorithm>
#include <utility>

#include "rtl/cosim/adapter.h"

namespace apevp::cosim::router {
namespace {

using Coordinates = std::array<std::uint32_t, 3>;

enum class Pattern : std::uint8_t {
  /// Light enough for most packets to be cut through.
  kSparse,
  kDense,
  /// Every input wants one output, which tests the turns of inputs.
  kHotOutput,
  /// One input has a backlog on every channel, which tests the turns of channels.
  kHotInput,
};
constexpr std::uint32_t kPatterns = 4;

/// Draws one episode. The rare settings follow from its number, with different periods, so that
/// every seed has them and they meet in many combinations.
class EpisodeDrawer {
 public:
  EpisodeDrawer(const BenchPlatform& platform, Random& random, std::uint32_t number)
      : platform_(platform),
        random_(random),
        number_(number),
        pattern_(static_cast<Pattern>(number % kPatterns)) {}

  Episode draw(std::uint32_t packets, bool cycle_exact);
  /// How many of its packets are sure to come through.
  std::uint64_t sure_packets() const { return episode_.cut ? 0 : sure_packets_; }

 private:
  std::uint32_t below(std::uint64_t bound) {
    return static_cast<std::uint32_t>(random_.below(bound));
  }
  bool one_in(std::uint32_t chances) { return below(chances) == 0; }
  std::uint32_t any_port() { return below(platform_.shape.ports()); }
  std::uint32_t any_channel() { return below(platform_.shape.channels); }
  std::uint64_t cycles_for(std::uint64_t words) const;

  void configure();
  void draw_rings();
  void disturb(std::uint64_t span, bool cycle_exact);
  Coordinates draw_destination();
  std::uint32_t draw_length(bool extended);
  void send(std::uint64_t cycle, std::uint32_t port, const Coordinates& to, std::uint32_t length,
            PacketType type);
  void send_stragglers(std::uint64_t cycle);

  const BenchPlatform& platform_;
  Random& random_;
  std::uint32_t number_;
  Pattern pattern_;
  Episode episode_;
  std::array<Ring, 3> rings_{};
  std::uint32_t room_ = Setup::kDefaultRoom;
  std::uint64_t sure_packets_ = 0;
};

std::uint64_t EpisodeDrawer::cycles_for(std::uint64_t words) const {
  const Time slowest = std::max(platform_.link_word_time, local_word_time(platform_.router));
  return divide_up(words * slowest, Clock::of(platform_.router.clock).period);
}

void EpisodeDrawer::configure() {
  if (number_ % 3 == 1) room_ = packet_words(0) + 1 + below(12);
  if (number_ % 9 == 5) room_ = 1U << (9 + below(9));
  Step step{0, "configure", {{"room", room_}, {"wrap_channel", !one_in(5)}}};
  Coordinates order{0, 1, 2};
  for (std::uint32_t last = 2; last > 0; --last) std::swap(order[last], order[below(last + 1)]);
  // Software can also name the dimension 3, or one dimension twice.
  if (number_ % 5 == 3) std::replace(order.begin(), order.end(), 2U, 3U);
  if (number_ % 11 == 7) order[below(3)] = below(3);
  step.arguments.insert({{"first", order[0]}, {"second", order[1]}, {"third", order[2]}});
  // The first round of patterns has the platform's own settings.
  if (const std::uint32_t round = number_ / kPatterns; round > 0) {
    const std::uint32_t route_cycles = number_ % 13 == 8 ? kOldestAge : one_in(3) ? 0 : below(20);
    step.arguments.insert({{"switching", number_ % 3 == 0},
                           {"arbitration", round % 2},
                           {"route_cycles", route_cycles}});
  }
  episode_.steps.push_back(std::move(step));
  for (std::uint32_t port = 0; port < platform_.shape.ports() && number_ >= kPatterns; ++port) {
    if (!one_in(4)) continue;
    episode_.steps.push_back({0, "slow", {{"port", port}, {"factor", 2 + below(2)}}});
  }
}

void EpisodeDrawer::draw_rings() {
  const std::uint32_t most_bits = regs::router::kRingPosition.width;
  std::uint32_t bits_left = regs::header::kDestination.width;
  const std::uint32_t start = below(3);
  for (std::uint32_t turn = 0; turn < 3; ++turn) {
    const std::uint32_t dimension = (start + turn) % 3;
    Ring& ring = rings_[dimension];
    const std::uint32_t largest = 1U << std::min(bits_left, number_ % 7 < 2 ? most_bits : 3);
    ring.radix = one_in(8) ? largest : 1 + below(largest);
    ring.position = below(ring.radix);
    ring.plus_reach = one_in(4) ? below(ring.radix) : ring.radix / 2;
    bits_left -= ring.bits();
    episode_.steps.push_back({0,
                              "ring",
                              {{"dimension", dimension},
                               {"radix", ring.radix},
                               {"position", ring.position},
                               {"plus_reach", ring.plus_reach}}});
  }
}

void EpisodeDrawer::disturb(std::uint64_t span, bool cycle_exact) {
  const auto some_cycles = [&] {
    return 1 + below(std::min<std::uint64_t>(cycles_for(60), 10'000));
  };
  for (std::uint32_t count = below(8); count > 0; --count) {
    episode_.steps.push_back(
        {below(span),
         "block",
         {{"port", any_port()}, {"channel", any_channel()}, {"cycles", some_cycles()}}});
  }
  if (number_ % 3 == 2)
    episode_.steps.push_back({below(span), "disable", {{"cycles", some_cycles()}}});
  for (std::uint32_t port = 0; port < platform_.shape.ports() && number_ % 5 < 3; ++port) {
    Step step{0, "throttle", {{"port", port}, {"gaps", below(70)}, {"stalls", below(70)}}};
    if (!cycle_exact) episode_.steps.push_back(std::move(step));
  }
}

Coordinates EpisodeDrawer::draw_destination() {
  Coordinates to{};
  for (std::size_t dimension = 0; dimension < to.size(); ++dimension) {
    const Ring& ring = rings_[dimension];
    // Here; either side of where plus turns to minus; just outside; anywhere that the field allows.
    const std::uint32_t kind = below(10);
    to[dimension] = kind < 4    ? ring.position
                    : kind < 6  ? (ring.position + ring.plus_reach + below(2)) % ring.radix
                    : kind == 6 ? ring.radix % (1U << ring.bits())
                                : below(1U << ring.bits());
  }
  return to;
}

std::uint32_t EpisodeDrawer::draw_length(bool extended) {
  const std::uint32_t most =
      std::min<std::uint32_t>(regs::kMaxPayload, (room_ - packet_words(0, extended)) * kWordBytes);
  if (one_in(8)) return 0;
  if (one_in(60)) return below(most + 1);
  // In a small buffer many then fit exactly.
  return std::min(most, one_in(2) ? below(256) : kWordBytes * below(12) + below(2));
}

void EpisodeDrawer::send(std::uint64_t cycle, std::uint32_t port, const Coordinates& to,
                         std::uint32_t length, PacketType type) {
  const bool from_link = port < regs::kLinkPorts;
  const Fate fate = !from_link || !one_in(6) ? Fate::kGood
                    : one_in(3)              ? Fate::kPoisoned
                                             : Fate::kBad;
  sure_packets_ += fate == Fate::kBad ? 0 : 1;
  episode_.steps.push_back({cycle,
                            "send",
                            {{"port", port},
                             {"channel", from_link ? any_channel() : 0},
                             {"x", to[0]},
                             {"y", to[1]},
                             {"z", to[2]},
                             {"length", length},
                             {"type", static_cast<std::uint64_t>(type)},
                             {"fate", static_cast<std::uint64_t>(fate)},
                             {"lag", from_link && one_in(8) ? below(30) : 0}}});
}

// Their tails are so late that a router which never cuts through is seen to stall.
void EpisodeDrawer::send_stragglers(std::uint64_t cycle) {
  const Time delay = Clock::of(platform_.router.clock).cycles(2 * Patience::kCycles);
  for (std::uint32_t port = below(2); port < regs::kLinkPorts; port += 2) {
    send(cycle, port, draw_destination(), 0, PacketType::kRaw);
    episode_.steps.back().arguments["lag"] = divide_up(delay, platform_.link_word_time);
  }
}

Episode EpisodeDrawer::draw(std::uint32_t packets, bool cycle_exact) {
  constexpr std::uint64_t kLatestStep = 10'000'000;
  configure();
  draw_rings();
  const std::uint64_t span =
      std::min(cycles_for(packets * (pattern_ == Pattern::kSparse ? 8 : 1)), kLatestStep);
  disturb(span, cycle_exact);

  const Coordinates hot_destination = draw_destination();
  const std::uint32_t hot_port = below(regs::kLinkPorts);
  if (pattern_ == Pattern::kHotInput) {
    const std::uint64_t backlog_cycles = std::min<std::uint64_t>(cycles_for(300), 100'000);
    episode_.steps.push_back({0, "disable", {{"cycles", backlog_cycles}}});
  }
  for (std::uint32_t count = 0; count < packets; ++count) {
    const auto type = one_in(3) ? PacketType::kRaw : static_cast<PacketType>(1 + below(6));
    const bool longest = count == 0 && room_ >= packet_words(regs::kMaxPayload) && number_ % 2 == 0;
    const std::uint32_t port = pattern_ == Pattern::kHotInput && one_in(2) ? hot_port : any_port();
    const Coordinates to = pattern_ == Pattern::kHotOutput ? hot_destination : draw_destination();
    const std::uint32_t length =
        longest ? regs::kMaxPayload : draw_length(type != PacketType::kRaw);
    send(below(span), port, to, length, type);
  }
  if (pattern_ == Pattern::kSparse) send_stragglers(span);

  std::vector<Step>& steps = episode_.steps;
  std::stable_sort(steps.begin(), steps.end(),
                   [](const Step& one, const Step& other) { return one.cycle < other.cycle; });
  if (number_ % 5 == 1 && number_ >= kPatterns) {
    episode_.cut = 1 + span / 2 + below(span);
    while (steps.back().cycle >= *episode_.cut) steps.pop_back();
  }
  return episode_;
}

}  // namespace

Stimulus draw_stimulus(const BenchPlatform& platform, Random& random, std::uint64_t packets,
                       bool cycle_exact) {
  // A long run gets longer episodes, because each is elaborated in advance.
  constexpr std::uint64_t kMostEpisodes = 400;
  const auto each = static_cast<std::uint32_t>(
      std::max<std::uint64_t>(std::min<std::uint64_t>(packets, 64), packets / kMostEpisodes));
  Stimulus stimulus;
  for (std::uint64_t sure = 0; sure < packets;) {
    EpisodeDrawer drawer(platform, random, static_cast<std::uint32_t>(stimulus.size()));
    stimulus.push_back(drawer.draw(each, cycle_exact));
    sure += drawer.sure_packets();
  }
  return stimulus;
}

}  // namespace apevp::cosim::router
