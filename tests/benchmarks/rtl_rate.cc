// usage: rtl_rate BLOCK
// Records a block's inputs in a bandwidth benchmark, then feeds them to fresh instances in a bare
// loop, and prints the cycles per CPU second of that loop.
#include <unistd.h>

#include <ctime>
#include <deque>
#include <iostream>
#include <systemc>

#include "platforms/config/loader.h"
#include "platforms/cosim/rtl_builder.h"
#include "platforms/launch/launch.h"

namespace apevp {
namespace {

constexpr std::size_t kMostBytesKept = std::size_t{256} << 20;

struct Recording {
  cosim::Instance* instance;
  std::vector<std::uint8_t> inputs{};
  std::uint64_t cycles = 0;
};

std::vector<cosim::Pin> inputs_of(const std::vector<plugin::Port>& ports) {
  std::vector<cosim::Pin> pins;
  for (const plugin::Port& port : ports) {
    if (port.input) pins.emplace_back(port.data, port.width);
  }
  return pins;
}

void record(Recording& recording) {
  recording.instance->add_probe(
      [&recording, pins = inputs_of(recording.instance->ports())](Time, Time) {
        if (recording.inputs.size() > kMostBytesKept) return;
        ++recording.cycles;
        for (const cosim::Pin& pin : pins) {
          recording.inputs.insert(recording.inputs.end(), pin.data(), pin.data() + pin.bytes());
        }
      });
}

void replay(const Recording& recording, cosim::Instance& fresh) {
  const std::vector<cosim::Pin> pins = inputs_of(fresh.ports());
  const cosim::Pin clock = fresh.input("clk_i", 1);
  const std::uint8_t* next = recording.inputs.data();
  for (std::uint64_t cycle = 0; cycle < recording.cycles; ++cycle) {
    for (const cosim::Pin& pin : pins) {
      std::memcpy(pin.data(), next, pin.bytes());
      next += pin.bytes();
    }
    fresh.model().eval(cycle);
    clock.set(1);
    fresh.model().eval(cycle);
  }
}

double bare_rate(const std::string& block) {
  const std::filesystem::path build = APEVP_BINARY_DIR;
  RtlBuilder builder({build / "share/apevp", {}});
  cosim::Testbed testbed(
      [&](const cosim::Design& design) -> const cosim::Library& { return builder.load(design); }, 1,
      true);
  std::deque<Recording> recordings;
  testbed.on_instance = [&](cosim::Instance& instance) {
    record(recordings.emplace_back(Recording{&instance}));
  };
  Job job;
  job.program = build / "lib/apevp/commands/bench";
  job.arguments = {"bench", "bandwidth", "0", "1", "host-host", "random", "1", "262144"};
  const Platform platform =
      load_platform("apenet-plus", {"topology.dims=2", "rtl." + block + "=all"});
  const Outcome outcome = run_job(platform, {1, kEndOfTime, &testbed}, job).outcome;
  if (outcome.status != RunStatus::kOk) throw std::runtime_error(outcome.diagnosis);

  std::uint64_t cycles = 0;
  std::clock_t ticks = 0;
  for (const Recording& recording : recordings) {
    cosim::Instance fresh(testbed, recording.instance->library(), "bare", 0, 1);
    const std::clock_t start = std::clock();
    replay(recording, fresh);
    ticks += std::clock() - start;
    cycles += recording.cycles;
  }
  return static_cast<double>(cycles) * CLOCKS_PER_SEC / static_cast<double>(ticks);
}

}  // namespace
}  // namespace apevp

int sc_main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::cout << apevp::bare_rate(argv[1]) << std::endl;
  _exit(0);
}
