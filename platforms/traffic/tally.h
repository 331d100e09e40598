#pragma once

#include <array>
#include <optional>

#include "platforms/traffic/histogram.h"
#include "platforms/traffic/workload.h"

namespace apevp {

/// What became of the packets of one load. It is all integers, so the tallies of any split of the
/// nodes add up to the same. Times count from the start of the load.
class Tally {
 public:
  /// The measured window follows the warm-up.
  explicit Tally(Time warmup = 0, Time duration = 1) : warmup_(warmup), duration_(duration) {}

  void made(const Emission& packet);
  void sent(Time now);
  void delivered(const Emission& packet, std::uint32_t hops, Time now);
  void merge(const Tally& other);
  bool in_window(Time now) const { return now >= warmup_ && now - warmup_ < duration_; }

  /// Of the messages that were made in the window, and have arrived.
  const Histogram& latency() const { return latency_; }
  std::uint64_t hops() const { return hops_; }
  /// Header, payload and footer, in the window.
  std::uint64_t words_made() const { return words_made_; }
  std::uint64_t words_delivered() const { return words_delivered_; }
  std::uint64_t packets_delivered() const { return arrived_; }
  Time last_delivery() const { return last_delivery_; }

  /// Whether the packets under way grew over the window by more than chance explains.
  bool saturated() const;
  /// The mean time from leaving the source's queue to ejection, or to `now`. Unlike the latency, it
  /// does not grow with the window when the network is saturated.
  Time transit(Time now) const;
  /// Half the width of a 95% confidence interval of the mean latency.
  std::optional<double> latency_margin() const;
  /// By what share latency rose from the window's start to its second half, if chance cannot
  /// explain it.
  std::optional<double> latency_rise() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(warmup_, duration_, made_, delivered_, words_made_, words_delivered_, latency_, hops_,
            batches_, sent_, arrived_, departures_, arrivals_, last_delivery_);
  }

 private:
  /// Successive packets meet the same queues, so only the means of long batches are independent.
  static constexpr std::size_t kBatches = 10;

  struct Batch {
    template <class Archive>
    void serialize(Archive& archive) {
      archive(sum, count);
    }

    Wide sum = 0;
    std::uint64_t count = 0;
  };
  /// In the warm-up, and in the window.
  using Phases = std::array<std::uint64_t, 2>;

  /// Empty if some batch has no sample.
  std::vector<double> batch_means() const;

  Time warmup_;
  Time duration_;
  Phases made_{};
  Phases delivered_{};
  std::uint64_t words_made_ = 0;
  std::uint64_t words_delivered_ = 0;
  Histogram latency_;
  std::uint64_t hops_ = 0;
  std::array<Batch, kBatches> batches_{};
  std::uint64_t sent_ = 0;
  std::uint64_t arrived_ = 0;
  /// Sums of times.
  Wide departures_ = 0;
  Wide arrivals_ = 0;
  Time last_delivery_ = 0;
};

}  // namespace apevp
