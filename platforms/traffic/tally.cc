#include "platforms/traffic/tally.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/packet/packet.h"

namespace apevp {
namespace {

struct Spread {
  Spread(const double* first, const double* last) {
    const auto count = static_cast<double>(last - first);
    mean = std::accumulate(first, last, 0.0) / count;
    for (; first != last; ++first) deviation += (*first - mean) * (*first - mean);
    deviation = std::sqrt(deviation / (count - 1));
  }

  double mean;
  double deviation = 0;
};

// Whether a least-squares line through ten values rises, at the 99.9% level.
bool climbs(const std::vector<double>& values) {
  constexpr double kLeastCorrelation = 0.85;
  const Spread spread(values.data(), values.data() + values.size());
  const auto count = static_cast<double>(values.size());
  double covariance = 0;
  for (std::size_t index = 0; index < values.size(); ++index) {
    covariance += (static_cast<double>(index) - (count - 1) / 2) * (values[index] - spread.mean);
  }
  const double index_deviation = std::sqrt(count * (count + 1) / 12);
  return covariance / (count - 1) > kLeastCorrelation * index_deviation * spread.deviation;
}

}  // namespace

void Tally::made(const Emission& packet) {
  const bool measured = packet.birth >= warmup_;
  ++made_[measured ? 1 : 0];
  if (measured) words_made_ += packet_words(packet.bytes, false);
}

void Tally::sent(Time now) {
  ++sent_;
  departures_ += now;
}

void Tally::delivered(const Emission& packet, std::uint32_t hops, Time now) {
  ++arrived_;
  arrivals_ += now;
  last_delivery_ = now;
  if (now < warmup_) {
    ++delivered_[0];
  } else if (in_window(now)) {
    ++delivered_[1];
    words_delivered_ += packet_words(packet.bytes, false);
  }
  if (packet.birth < warmup_ || !packet.ends_message) return;
  latency_.add(now - packet.birth);
  hops_ += hops;
  Batch& batch = batches_[(packet.birth - warmup_) * kBatches / duration_];
  batch.sum += now - packet.birth;
  ++batch.count;
}

void Tally::merge(const Tally& other) {
  for (std::size_t phase = 0; phase < made_.size(); ++phase) {
    made_[phase] += other.made_[phase];
    delivered_[phase] += other.delivered_[phase];
  }
  words_made_ += other.words_made_;
  words_delivered_ += other.words_delivered_;
  latency_.merge(other.latency_);
  hops_ += other.hops_;
  for (std::size_t index = 0; index < kBatches; ++index) {
    batches_[index].sum += other.batches_[index].sum;
    batches_[index].count += other.batches_[index].count;
  }
  sent_ += other.sent_;
  arrived_ += other.arrived_;
  departures_ += other.departures_;
  arrivals_ += other.arrivals_;
  last_delivery_ = std::max(last_delivery_, other.last_delivery_);
}

bool Tally::saturated() const {
  constexpr double kLeastShortfall = 0.02;
  // In a steady state as many packets are under way at the window's end as at its start, give or
  // take the noise of counting them.
  const auto before = static_cast<double>(made_[0] - delivered_[0]);
  const auto made = static_cast<double>(made_[1]);
  const double growth = made - static_cast<double>(delivered_[1]);
  return growth > kLeastShortfall * made + 3 * std::sqrt(2 * before + growth);
}

Time Tally::transit(Time now) const {
  if (sent_ == 0) return 0;
  return static_cast<Time>((arrivals_ + Wide{sent_ - arrived_} * now - departures_) / sent_);
}

std::vector<double> Tally::batch_means() const {
  std::vector<double> means;
  for (const Batch& batch : batches_) {
    if (batch.count == 0) return {};
    means.push_back(static_cast<double>(batch.sum) / static_cast<double>(batch.count));
  }
  return means;
}

std::optional<double> Tally::latency_margin() const {
  constexpr double kStudentsT = 2.262;  // two-sided 95%, with 9 degrees of freedom
  static_assert(kBatches == 10);
  const std::vector<double> means = batch_means();
  if (means.empty()) return std::nullopt;
  return kStudentsT * Spread(means.data(), means.data() + kBatches).deviation / std::sqrt(kBatches);
}

std::optional<double> Tally::latency_rise() const {
  constexpr double kLeastRise = 0.05;
  // The spread comes from five samples, so at 99% the first must lie this far off: 4.6 x sqrt(6/5).
  constexpr double kDeviations = 5;
  const std::vector<double> means = batch_means();
  if (means.empty()) return std::nullopt;
  const Spread late(means.data() + kBatches / 2, means.data() + kBatches);
  const double rise = late.mean - means[0];
  const bool beyond_chance = rise > kDeviations * late.deviation;
  // A latency that is still climbing spreads its own batches, but along a line.
  if (rise <= kLeastRise * means[0] || !(beyond_chance || climbs(means))) return std::nullopt;
  return rise / means[0];
}

}  // namespace apevp
