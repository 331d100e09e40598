#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace apevp {

/// Totals over a whole run, by name. Models keep plain integers and add them here at the end.
class Counters {
 public:
  void add(const std::string& name, std::uint64_t value) { values_[name] += value; }
  void peak(const std::string& name, std::uint64_t value) {
    values_[name] = std::max(values_[name], value);
    peaks_.insert(name);
  }
  /// Adds those of other nodes.
  void merge(const Counters& other) {
    for (const auto& [name, value] : other.values_) {
      other.peaks_.count(name) != 0 ? peak(name, value) : add(name, value);
    }
  }
  std::uint64_t operator[](const std::string& name) const { return values_.at(name); }
  const std::map<std::string, std::uint64_t>& all() const { return values_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(values_, peaks_);
  }

 private:
  std::map<std::string, std::uint64_t> values_;
  std::set<std::string> peaks_;
};

/// A level and the highest that it has been.
class Gauge {
 public:
  void add(std::uint64_t amount) { peak_ = std::max(peak_, level_ += amount); }
  void remove(std::uint64_t amount) { level_ -= amount; }
  std::uint64_t peak() const { return peak_; }

 private:
  std::uint64_t level_ = 0;
  std::uint64_t peak_ = 0;
};

}  // namespace apevp
