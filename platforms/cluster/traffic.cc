#include "platforms/cluster/traffic.h"

#include <cmath>

#include "platforms/cluster/faults.h"
#include "platforms/cluster/network.h"
#include "platforms/cluster/traffic_node_builder.h"
#include "platforms/config/fault_type.h"
#include "platforms/config/units.h"

namespace apevp {
namespace {

// Measured at a light load.
constexpr std::uint64_t kBytesPerNode = std::uint64_t{60} * kKibibyte;

class Experiment final : private TrafficNode::Observer {
 public:
  Experiment(const Platform& platform, const RunOptions& options, const TrafficParams& params);
  TrafficRun run();

 private:
  struct Tally {
    std::uint64_t in_warmup = 0;
    std::uint64_t in_window = 0;
  };

  void made(Time birth) override { ++(birth < params_.warmup ? made_.in_warmup : made_.in_window); }
  void sent() override {
    ++in_flight_;
    ++sent_;
    departures_ += Scheduler::instance().now();
  }
  void source_ended() override {
    --sources_;
    pause_if_empty();
  }
  void delivered(Time birth, std::uint32_t hops) override;

  bool empty() const { return sources_ == 0 && in_flight_ == 0; }
  void pause_if_empty() const;
  Stop run_point(double load);
  Stop simulate() const;
  Stop drain();
  void close_point();
  Outcome judge(Stop stop) const;

  RunOptions options_;
  TrafficParams params_;
  Torus torus_;
  Time training_allowance_;
  TrafficNodeBuilder builder_;
  std::vector<TrafficNode*> nodes_;
  std::optional<Network> network_;
  std::optional<Faults> faults_;

  TrafficNode::Load load_;
  TrafficPoint point_;
  std::vector<TrafficPoint> points_;
  Tally made_;
  Tally delivered_;
  std::uint64_t sources_ = 0;
  std::uint64_t in_flight_ = 0;
  std::uint64_t sent_ = 0;
  /// Sums of times.
  Wide departures_ = 0;
  Wide arrivals_ = 0;
  bool draining_ = false;
};

Experiment::Experiment(const Platform& platform, const RunOptions& options,
                       const TrafficParams& params)
    : options_(options),
      params_(params),
      torus_(platform),
      builder_("nodes", platform, options_, torus_) {
  load_.length = params.warmup + params.duration;
  load_.word_time = platform.link.word_clock().period;
  load_.packet.length = params.payload;
  if (params.payload > 0) {
    load_.packet.payload = std::make_shared<Payload>(payload_words(params.payload));
  }
  // Training takes three crossings of the cable, each of a few words. This is twice that.
  training_allowance_ =
      platform.link.training_time + 6 * (platform.link.flight_time() + 8 * load_.word_time);

  std::vector<Fabric*> switches;
  Observer& observer = *this;
  for (std::uint32_t node = 0; node < torus_.nodes(); ++node) {
    nodes_.push_back(&builder_.build(node, observer));
    switches.push_back(&nodes_.back()->fabric());
  }
  network_.emplace("cables", platform, options.seed, std::move(switches));
  faults_.emplace(platform.faults, *network_);
}

void Experiment::delivered(Time birth, std::uint32_t hops) {
  const Time age = Scheduler::instance().now() - load_.start;
  if (age < load_.length) ++(age < params_.warmup ? delivered_.in_warmup : delivered_.in_window);
  if (birth >= params_.warmup) {
    point_.latency.add(age - birth);
    point_.hops += hops;
  }
  arrivals_ += Scheduler::instance().now();
  --in_flight_;
  pause_if_empty();
}

void Experiment::pause_if_empty() const {
  if (draining_ && empty()) pause_simulation();
}

// A failure of the RTL pauses the kernel too, but then nothing more can happen.
Stop Experiment::simulate() const {
  const Stop stop = simulate_until(options_.time_limit);
  return options_.rtl->failure() ? Stop::kAtRest : stop;
}

Stop Experiment::drain() {
  draining_ = true;
  const Stop stop = empty() ? Stop::kPaused : simulate();
  draining_ = false;
  return stop;
}

// Returns kPaused if all went well.
Stop Experiment::run_point(double load) {
  Scheduler& scheduler = Scheduler::instance();
  point_ = {};
  point_.offered_load = load;
  made_ = delivered_ = {};
  departures_ = arrivals_ = sent_ = 0;
  sources_ = nodes_.size();
  load_.start = Clock{load_.word_time}.edge(scheduler.now() + training_allowance_);
  load_.chance = load / load_.packet.words();
  for (const auto& node : nodes_) node->start(load_, options_.seed);

  scheduler.at(load_.start + load_.length, pause_simulation);
  Stop stop = simulate();
  if (stop != Stop::kPaused) return stop;
  if (params_.drain) {
    stop = drain();
  } else if (in_flight_ > 0 && scheduler.idle()) {
    stop = Stop::kAtRest;
  }
  for (const auto& node : nodes_) node->abandon_queue();
  close_point();
  return stop;
}

void Experiment::close_point() {
  const auto real = [](std::uint64_t count) { return static_cast<double>(count); };
  point_.accepted_load = real(delivered_.in_window * load_.packet.words()) * real(load_.word_time) /
                         real(params_.duration) / real(nodes_.size());
  // In a steady state as many packets are under way at the window's end as at its start, give or
  // take the noise of counting them.
  const double before = real(made_.in_warmup - delivered_.in_warmup);
  const double growth = real(made_.in_window) - real(delivered_.in_window);
  point_.saturated = growth > 0.05 * real(made_.in_window) + 3 * std::sqrt(2 * before + growth);
  const Wide ends = arrivals_ + Wide{in_flight_} * Scheduler::instance().now();
  if (sent_ != 0) point_.transit = static_cast<Time>((ends - departures_) / sent_);
  points_.push_back(point_);
}

Outcome Experiment::judge(Stop stop) const {
  Outcome outcome;
  outcome.simulated = stop == Stop::kTimeLimit ? options_.time_limit : Scheduler::kernel_time();
  for (const auto& node : nodes_) node->count(outcome.counters);
  network_->count(outcome.counters);
  faults_->conclude(outcome.counters);
  if (stop == Stop::kPaused) return outcome;
  Findings findings;
  network_->diagnose(findings, Scheduler::instance().idle());
  outcome.status = stop == Stop::kAtRest ? RunStatus::kDeadlock : RunStatus::kTimeout;
  outcome.diagnosis =
      stop == Stop::kAtRest
          ? fmt::format("{} packets are in the network, and none can move", in_flight_)
          : fmt::format("the time limit of {} has come", spell_time(options_.time_limit));
  outcome.diagnosis += findings.lines();
  return outcome;
}

TrafficRun Experiment::run() {
  Stop stop = Stop::kPaused;
  for (const double load : params_.loads) {
    if (stop == Stop::kPaused) stop = drain();
    if (stop == Stop::kPaused) stop = run_point(load);
  }
  Outcome outcome = judge(stop);
  judge_rtl(*options_.rtl, outcome);
  return {outcome, points_};
}

}  // namespace

TrafficRun run_traffic(const Platform& platform, const RunOptions& options,
                       const TrafficParams& params) {
  for (const Fault& fault : platform.faults) {
    if (fault.is_of_link()) continue;
    throw InputError(fmt::format("faults: traffic runs the network alone, so it has no NIC for {}",
                                 config::text_of(fault)));
  }
  check_fits_machine(Torus(platform).nodes(), kBytesPerNode);
  static auto& experiment = *new Experiment(platform, options, params);
  return experiment.run();
}

}  // namespace apevp
