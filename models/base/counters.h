#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

namespace apevp {

/// Totals over a whole run, by name. Models keep plain integers and add them here at the end.
class Counters {
 public:
  void add(const std::string& name, std::uint64_t value) { values_[name] += value; }
  void peak(const std::string& name, std::uint64_t value) {
    values_[name] = std::max(values_[name], value);
  }
  std::uint64_t operator[](const std::string& name) const { return values_.at(name); }
  const std::map<std::string, std::uint64_t>& all() const { return values_; }

 private:
  std::map<std::string, std::uint64_t> values_;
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
