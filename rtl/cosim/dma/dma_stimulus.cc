#include "rtl/cosim/dma/dma_stimulus.h"

#include "rtl/cosim/dma/dma_world.h"

namespace apevp::cosim::dma {
namespace {

constexpr std::uint32_t kLongest = regs::kMaxPayload;
// A stimulus file holds only so many resets.
constexpr std::uint64_t kMostRounds = 50;

class Composer {
 public:
  Composer(const DataPathParams& params, Random& random, bool cycle_exact)
      : params_(params), random_(random), cycle_exact_(cycle_exact) {}

  Stimulus compose(std::uint64_t packets);

 private:
  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(random_.below(most - least + 1));
  }
  bool one_in(std::uint32_t count) { return random_.below(count) == 0; }

  std::uint32_t length();
  std::uint32_t offset(std::uint32_t length);
  Step transfer(const char* action, std::uint32_t length);
  Step mixed_transfer();
  void add(Step step) { episode_.steps.push_back(std::move(step)); }
  void change_stalls();
  void end_episode();

  void mixed(std::uint64_t packets);
  void corners();
  void fill_queues();
  void fill_buffer();
  void cut_short();

  DataPathParams params_;
  Random& random_;
  bool cycle_exact_;
  Stimulus stimulus_;
  Episode episode_;
  std::uint64_t cycle_ = 0;
  /// In the episodes that run to their end.
  std::uint64_t packets_ = 0;
};

std::uint32_t Composer::length() {
  if (one_in(40)) return kLongest - between(0, 1) * between(0, kWordBytes + 1);
  if (one_in(20)) return between(1, kLongest);
  if (one_in(5)) return kWordBytes * between(1, 16);
  return between(1, one_in(2) ? 2 * kWordBytes + 1 : 300);
}

// Most segments start or end within a few bytes of a 4 KiB edge, or straddle one.
std::uint32_t Composer::offset(std::uint32_t length) {
  const std::uint32_t reach = one_in(2) ? 4 : kWordBytes + 1;
  const std::uint32_t near_edge = 2 * kPage - reach + between(0, 2 * reach);
  switch (random_.below(5)) {
    case 0:
      return near_edge % kPage;
    case 1:
      return (near_edge - length) % kPage;
    case 2:
      return kPage - between(1, length);
    case 3:
      return kWordBytes * between(0, kPage / kWordBytes - 1);
    default:
      return between(0, kPage - 1);
  }
}

Step Composer::transfer(const char* action, std::uint32_t length) {
  Step step{cycle_, action, {{"length", length}}};
  const std::uint32_t first = length > 1 && one_in(2) ? between(1, length - 1) : length;
  step.arguments["offset"] = offset(first);
  if (first < length) {
    step.arguments["split"] = first;
    step.arguments["second_offset"] = offset(length - first);
  }
  step.arguments["latency"] = between(0, one_in(10) ? 200 : 8);
  if (one_in(12)) step.arguments["fault"] = between(1, length);
  if (step.action == "send") {
    if (one_in(3)) step.arguments["peer"] = 1;
    return step;
  }
  if (one_in(2)) step.arguments["delay"] = between(1, 40);
  if (one_in(8)) step.arguments["drop"] = 1;
  if (one_in(6)) {
    step.arguments["damage"] = one_in(4) ? static_cast<std::uint32_t>(Damage::kPoison)
                                         : between(static_cast<std::uint32_t>(Damage::kCrc),
                                                   static_cast<std::uint32_t>(Damage::kFooter));
  }
  return step;
}

Step Composer::mixed_transfer() {
  const char* action = one_in(2) ? "send" : "receive";
  return transfer(action, length());
}

void Composer::change_stalls() {
  if (cycle_exact_) return;
  const bool calm = one_in(4);
  for (std::uint32_t channel = 0; channel < kChannels; ++channel) {
    const std::uint32_t percent = calm || one_in(2) ? 0 : between(5, 75);
    add({cycle_,
         "stall",
         {{"channel", channel}, {"percent", percent}, {"wait_for_valid", !calm && one_in(4)}}});
  }
  add({cycle_, "limit", {{"bursts", one_in(4) ? between(1, 2) : 0}}});
}

void Composer::end_episode() {
  const auto is_packet = [](const Step& step) { return step.arguments.count("length") != 0; };
  if (!episode_.cut)
    packets_ += std::count_if(episode_.steps.begin(), episode_.steps.end(), is_packet);
  stimulus_.push_back(std::exchange(episode_, {}));
  cycle_ = 0;
}

// Bursts of packets with pauses between them, in which the block falls idle.
void Composer::mixed(std::uint64_t packets) {
  constexpr std::uint64_t kPacketsPerHabit = 25;
  std::uint32_t longest_gap = 0;
  for (std::uint64_t index = 0; index < packets; ++index) {
    if (index % kPacketsPerHabit == 0) {
      cycle_ += between(0, 1500);
      longest_gap = one_in(2) ? 4 : 120;
      change_stalls();
    }
    add(mixed_transfer());
    cycle_ += between(0, longest_gap);
  }
  end_episode();
}

// The shapes that chance alone might miss.
void Composer::corners() {
  for (const char* action : {"send", "receive"}) {
    for (const std::uint32_t offset : {0U, kPage - 1}) {
      for (const std::uint32_t length : {1U, 2U, kLongest}) {
        add({cycle_, action, {{"length", length}, {"offset", offset}}});
      }
    }
  }
  end_episode();
}

// One slow read, one late command and one slow write each hold up more packets than a queue takes.
void Composer::fill_queues() {
  const std::uint32_t count = params_.packets + 8;
  const std::uint32_t wait = 8 * count;
  for (std::uint32_t index = 0; index < count; ++index) {
    for (const char* action : {"send", "receive"}) {
      Step step = transfer(action, between(1, kWordBytes + 4));
      if (index == 0) step = {cycle_, action, {{"latency", wait}}};
      if (index == 0 && step.action == "receive") step.arguments["delay"] = wait;
      add(std::move(step));
    }
  }
  // Packets that are not written must wait for room among the responses too.
  cycle_ += 3 * wait;
  add({cycle_, "receive", {{"latency", wait}}});
  for (std::uint32_t index = 0; index < count; ++index) {
    add({cycle_, "receive", {{"length", 1}, {"drop", 1}}});
  }
  end_episode();
}

// The first command is late, so the buffer fills to its last word, and one more packet must wait.
void Composer::fill_buffer() {
  constexpr std::uint32_t kMostWords = 32 * 1024;
  if (params_.buffer_words > kMostWords) return;
  const std::uint32_t wait = params_.buffer_words + params_.buffer_words / 4;
  for (const std::uint32_t waiting : {kLongest, 1U}) {
    add({cycle_, "receive", {{"length", kLongest}, {"delay", wait}}});
    for (std::uint32_t bytes = kLongest; bytes < params_.buffer_words * kWordBytes;
         bytes += kLongest) {
      add(transfer("receive", kLongest));
    }
    add(transfer("receive", waiting));
    cycle_ += 2 * wait + kPage;
  }
  end_episode();
}

// Long packets keep both directions busy, so the reset strikes inside them.
void Composer::cut_short() {
  change_stalls();
  for (int index = 0; index < 4; ++index) add(mixed_transfer());
  for (int index = 0; index < 3; ++index) {
    add(transfer("send", between(kLongest / 2, kLongest)));
    add(transfer("receive", between(kLongest / 2, kLongest)));
  }
  episode_.cut = between(5, 900);
  end_episode();
}

Stimulus Composer::compose(std::uint64_t packets) {
  constexpr std::uint64_t kLeastPerRound = 150;
  const std::uint64_t per_round = std::max(kLeastPerRound, packets / kMostRounds);
  for (int round = 0; packets_ < packets; ++round) {
    cut_short();
    cut_short();
    mixed(std::min(per_round, packets - packets_));
    if (packets_ >= packets) break;
    if (round == 0) corners();
    if (round == 1) fill_queues();
    if (round == 2) fill_buffer();
  }
  return std::move(stimulus_);
}

}  // namespace

Stimulus random_stimulus(const DataPathParams& params, Random& random, std::uint64_t packets,
                         bool cycle_exact) {
  return Composer(params, random, cycle_exact).compose(packets);
}

}  // namespace apevp::cosim::dma
