#include "rtl/cosim/waves.h"

#include <algorithm>

#include "rtl/cosim/vcd.h"

namespace apevp::cosim {

void Waves::record(Instance& instance) {
  const std::size_t index = tracks_.size();
  tracks_.push_back({&instance, folder_ / fmt::format("{}.vcd", index)});
  instance.add_probe(
      [this, index](Time edge, Time period) { dump_cycle(tracks_[index], edge, period); });
}

// The clock's pin is only shown as high: the model is not evaluated, so recording changes nothing.
void Waves::dump_cycle(Track& track, Time edge, Time period) const {
  if (edge < from_ || edge > to_) return;
  const Pin clock = track.instance->input("clk_i", 1);
  for (const bool high : {true, false}) {
    const Time time = edge - std::min(edge, high ? period : period / 2);
    if (track.time && time <= *track.time) continue;
    clock.set(high ? 1 : 0);
    track.instance->model().dump(track.path, time);
    track.time = time;
  }
  clock.set(0);
}

bool Waves::empty() const {
  return std::none_of(tracks_.begin(), tracks_.end(), [](const Track& each) { return each.time; });
}

void Waves::write(const std::filesystem::path& path, Format format) {
  std::vector<VcdPart> parts;
  for (const Track& track : tracks_) {
    track.instance->model().close_dump();
    if (track.time) parts.push_back({track.path, track.instance->name()});
  }
  const std::unique_ptr<plugin::WaveFile> file(
      format == Format::kVcd ? create_vcd(path).release()
                             : tracks_.at(0).instance->library().create_fst(path.c_str()));
  merge_vcds(parts, *file);
  file->close();
}

std::string Waves::save_file(const std::string& dump_name, const std::string& first,
                             std::optional<Time> marker) const {
  constexpr std::size_t kMostShown = 12;
  constexpr Time kShownBeforeMarker = 100 * kNanosecond;
  std::vector<const Instance*> shown;
  for (const Track& track : tracks_) {
    if (!track.time) continue;
    shown.insert(track.instance->name() == first ? shown.begin() : shown.end(), track.instance);
  }
  shown.resize(std::min(shown.size(), kMostShown));

  const Time start = marker ? *marker - std::min(*marker, kShownBeforeMarker) : from_;
  std::string text = fmt::format("[dumpfile] \"{}\"\n[timestart] {}\n*-15.0 {}\n", dump_name, start,
                                 marker ? std::to_string(*marker) : "-1");
  for (const Instance* instance : shown) {
    // The flags are GTKWave's: 200 is a heading, 28 binary and 22 hexadecimal.
    text += fmt::format("@200\n-{}\n", instance->name());
    for (const plugin::Port& port : instance->ports()) {
      text += port.width == 1
                  ? fmt::format("@28\n{}.{}\n", instance->name(), port.name)
                  : fmt::format("@22\n{}.{}[{}:0]\n", instance->name(), port.name, port.width - 1);
    }
  }
  return text;
}

}  // namespace apevp::cosim
