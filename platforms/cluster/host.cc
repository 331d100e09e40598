#include "platforms/cluster/host.h"

#include <algorithm>

namespace apevp {

void HostReport::set_metric(const std::string& name, double value, const Logger& log) {
  constexpr std::size_t kMostMetrics = 100'000;
  const auto old = std::find_if(metrics.begin(), metrics.end(),
                                [&](const auto& metric) { return metric.first == name; });
  if (old != metrics.end()) {
    old->second = value;
  } else if (metrics.size() < kMostMetrics) {
    metrics.emplace_back(name, value);
  } else {
    log.warn("a node reports at most {} metrics; {} is dropped", kMostMetrics, name);
  }
}

}  // namespace apevp
