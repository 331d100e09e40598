#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rtl/cosim/instance.h"

namespace apevp::cosim {

/// Records instances, each into a file of its own, and merges those into one waveform at the end.
/// So instances of different builds and clocks share a file, and a failure loses nothing.
///
/// Each cycle shows the values that its closing edge samples.
class Waves {
 public:
  enum class Format : std::uint8_t { kVcd, kFst };

  /// `folder` is for the files in between. Cycles that end outside `from` to `to` are left out.
  Waves(std::filesystem::path folder, Time from, Time to)
      : folder_(std::move(folder)), from_(from), to_(to) {}

  void record(Instance& instance);
  /// Whether no cycle has been recorded.
  bool empty() const;
  /// Throws std::runtime_error.
  void write(const std::filesystem::path& path, Format format);
  /// A GTKWave save file that shows the pins. `first` names the instance to put on top.
  std::string save_file(const std::string& dump_name, const std::string& first,
                        std::optional<Time> marker) const;

 private:
  struct Track {
    Instance* instance;
    std::string path;
    /// Of the last dump, if any.
    std::optional<Time> time{};
  };

  void dump_cycle(Track& track, Time edge, Time period) const;

  std::filesystem::path folder_;
  Time from_;
  Time to_;
  std::vector<Track> tracks_;
};

}  // namespace apevp::cosim
