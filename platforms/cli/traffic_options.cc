#include "platforms/cli/traffic_options.h"

#include <fmt/core.h>

#include "platforms/config/places.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"
#include "platforms/replay/trace_file.h"

namespace apevp::cli {
namespace {

constexpr std::size_t kMostLoads = 1000;

double parse_load(const std::string& text) {
  const double load = parse_number(text);
  if (load <= kLargestLoad) return load;
  throw InputError(fmt::format("{} is more than {}; a load of 1 fills one link",
                               config::quote(text), kLargestLoad));
}

std::vector<double> parse_loads(const std::string& text) {
  std::vector<double> loads;
  for (const std::string& item : config::split(text, ',')) loads.push_back(parse_load(item));
  if (loads.size() > kMostLoads) throw InputError(fmt::format("more than {} loads", kMostLoads));
  return loads;
}

Time parse_phase(const std::string& text) {
  const Time time = parse_time(text);
  if (time <= kLongestTrafficPhase) return time;
  throw InputError(
      fmt::format("{} is more than {}", config::quote(text), spell_time(kLongestTrafficPhase)));
}

double parse_share(const std::string& text) {
  const double share = parse_number(text);
  if (share > 1) throw InputError(config::quote(text) + " is not a share from 0 to 1");
  return share;
}

void refuse_beside(const Arguments& arguments, const std::string& option,
                   const std::vector<std::string>& others, const char* reason) {
  for (const std::string& other : others) {
    if (!arguments.given(option) || !arguments.given(other)) continue;
    throw InputError(fmt::format("--{} cannot go with --{}, which {}", other, option, reason));
  }
}

Destinations read_destinations(const Platform& platform, const Arguments& arguments) {
  Destinations destinations;
  destinations.dims = topology_of(platform.topology).dims();
  arguments.parse("pattern", [&](const std::string& text) {
    const std::vector<std::string>& names = pattern_names();
    const std::string name =
        choose(config::replace_all(config::lowercase(text), "neighbour", "neighbor"), names);
    destinations.pattern =
        static_cast<Pattern>(std::find(names.begin(), names.end(), name) - names.begin());
    destinations.check();
  });
  for (const std::string option : {"hotspot", "hotspot-share"}) {
    if (!arguments.given(option) || destinations.pattern == Pattern::kHotspot) continue;
    throw InputError("--" + option + " needs --pattern hotspot");
  }
  destinations.hot_node = arguments.parse("hotspot", [&](const std::string& text) {
    return config::parse_node(text, platform.topology);
  });
  destinations.hot_share = arguments.parse("hotspot-share", parse_share);
  return destinations;
}

std::uint32_t read_payload(const Platform& platform, const Arguments& arguments) {
  const std::uint32_t most = platform.nic.max_payload;
  if (arguments.given("replay") && !arguments.given("payload")) return most;
  const std::uint64_t payload = arguments.parse("payload", parse_size);
  if (arguments.given("payload") && payload > most) {
    throw InputError(fmt::format("--payload: {} is more than nic.max_payload, which is {}",
                                 spell_size(payload), spell_size(most)));
  }
  if (arguments.given("replay") && payload == 0) {
    throw InputError("--payload: a trace cannot be cut into packets of 0 B");
  }
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(payload, most));
}

std::vector<TracedMessage> read_messages(const Platform& platform, const std::string& path) {
  std::vector<TracedMessage> messages = read_trace(path, platform.topology);
  const Time span = messages.back().time - messages.front().time;
  if (span <= kLongestTrafficPhase) return messages;
  throw InputError(fmt::format("{}: its messages span {}, and a trace may span {}",
                               config::printable(path), format_time(span),
                               spell_time(kLongestTrafficPhase)));
}

}  // namespace

std::vector<Option> traffic_options() {
  return {{"pattern", "NAME", config::one_of(pattern_names()), "uniform"},
          {"hotspot", "NODE", "The hot node of that pattern", "0"},
          {"hotspot-share", "SHARE", "Of all packets, those that are meant for it", "0.1"},
          {"load", "LOADS", "A list; each is run in turn", "0.1,0.2,0.4"},
          {"saturation", "",
           "Instead, search for the highest load that is carried. With neither --warmup nor "
           "--duration, it chooses those too"},
          {"replay", "FILE", "Instead of a pattern, send the messages of this CSV trace"},
          {"payload", "SIZE", "Of each packet. At most nic.max_payload, as a trace's are", "256B"},
          {"warmup", "TIME", "Before the measured window", "5us"},
          {"duration", "TIME", "Of the measured window; then the sources stop", "20us"},
          {"no-drain", "", "Do not wait for the packets that are still under way"}};
}

TrafficParams read_traffic_params(const Platform& platform, const Arguments& arguments) {
  refuse_beside(arguments, "replay",
                {"pattern", "load", "saturation", "warmup", "duration", "no-drain"},
                "sends and measures the whole trace");
  refuse_beside(arguments, "saturation", {"load"}, "chooses the loads");
  TrafficParams params;
  params.destinations = read_destinations(platform, arguments);
  params.payload = read_payload(platform, arguments);
  if (arguments.given("replay")) {
    params.messages = read_messages(platform, arguments.text("replay"));
    return params;
  }
  params.seeks_saturation = arguments.given("saturation");
  params.adapts_phases = !arguments.given("warmup") && !arguments.given("duration");
  if (!params.seeks_saturation) params.loads = arguments.parse("load", parse_loads);
  params.warmup = arguments.parse("warmup", parse_phase);
  params.duration = arguments.parse("duration", parse_phase);
  if (params.duration == 0) throw InputError("--duration: it must be more than 0");
  params.drain = !arguments.given("no-drain");
  return params;
}

}  // namespace apevp::cli
