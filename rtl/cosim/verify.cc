#include "rtl/cosim/verify.h"

#include <algorithm>
#include <set>

#include "models/base/trace.h"
#include "rtl/cosim/adapter.h"

namespace apevp::cosim {
namespace {

void fill_in_fallbacks(const std::vector<Action>& actions, Step& step) {
  for (const Action& action : actions) {
    if (action.name != step.action) continue;
    for (const Action::Argument& argument : action.arguments) {
      step.arguments.try_emplace(argument.name, argument.fallback);
    }
  }
}

void draw(const char* side, const World& world) {
  for (const auto& [name, stream] : world.record.streams()) {
    const Track track(side, name);
    if (!track) return;
    for (const Record::Entry& entry : stream.entries) track.instant(entry.what, entry.time);
  }
}

/// The two worlds of one episode.
class Twins {
 public:
  Twins(const Bench& bench, Instance& rtl, const Episode& episode, std::size_t number,
        std::uint64_t seed)
      : rtl_(rtl),
        episode_(episode),
        clock_(bench.clock()),
        number_(number),
        with_rtl_(bench.make_world(fmt::format("rtl{}", number).c_str(), &rtl, episode, seed)),
        with_model_(
            bench.make_world(fmt::format("model{}", number).c_str(), nullptr, episode, seed)) {}

  void run(bool cycle_exact);
  std::uint64_t packets() const { return with_rtl_->packets(); }

 private:
  using Entries = std::vector<Record::Entry>;

  void at(std::uint64_t cycle, const std::function<void(World&)>& action);
  bool run_to_rest() const;
  void expect_idle() const;
  Entries entries_of(const World& world, const std::string& stream) const;
  std::pair<Time, std::string> compare(const std::string& stream, bool cycle_exact) const;
  std::string describe(const Entries& entries, std::size_t index) const;

  Instance& rtl_;
  const Episode& episode_;
  Clock clock_;
  std::size_t number_;
  std::unique_ptr<World> with_rtl_;
  std::unique_ptr<World> with_model_;
  Time start_ = 0;
  Time cut_ = kNever;
};

void Twins::at(std::uint64_t cycle, const std::function<void(World&)>& action) {
  Scheduler::instance().at(start_ + clock_.cycles(cycle), [this, action] {
    action(*with_rtl_);
    action(*with_model_);
  });
}

// The scoreboards catch RTL that does nothing. This catches RTL that is busy and gets nowhere.
bool Twins::run_to_rest() const {
  constexpr std::uint64_t kSliceCycles = 50'000;
  constexpr std::uint64_t kSpareCycles = 1'000'000;
  constexpr std::uint64_t kSlowest = 10;
  const std::uint64_t first_cycle = rtl_.cycles();
  const std::uint64_t last_step = episode_.steps.empty() ? 0 : episode_.steps.back().cycle;
  for (;;) {
    // The kernel would not move at all towards an event that lies beyond the slice.
    const sc_core::sc_time quiet = sc_core::sc_pending_activity()
                                       ? sc_core::sc_time_to_pending_activity()
                                       : sc_core::sc_time();
    sc_core::sc_start(quiet + Scheduler::to_kernel(clock_.cycles(kSliceCycles)),
                      sc_core::SC_EXIT_ON_STARVATION);
    if (rtl_.testbed().failure() || Scheduler::instance().idle()) return true;
    std::uint64_t model_cycles = episode_.cut.value_or(last_step);
    for (const auto& stream : with_model_->record.streams()) {
      const Time last_seen = stream.second.entries.back().time;
      model_cycles = std::max(model_cycles, (last_seen - start_) / clock_.period);
    }
    if (rtl_.cycles() - first_cycle > kSpareCycles + kSlowest * model_cycles) return false;
  }
}

void Twins::run(bool cycle_exact) {
  constexpr std::uint64_t kGapCycles = 8;
  start_ = clock_.edge(Scheduler::kernel_time()) + clock_.cycles(kGapCycles);
  at(0, &World::start);
  for (const Step& step : episode_.steps) {
    at(step.cycle, [&step](World& world) { world.apply(step); });
  }
  if (episode_.cut) {
    cut_ = start_ + clock_.cycles(*episode_.cut);
    at(*episode_.cut, &World::stop);
  }
  Testbed& testbed = rtl_.testbed();
  if (!run_to_rest()) testbed.fail(rtl_, "it is still busy long after the model has finished");
  draw("rtl", *with_rtl_);
  draw("model", *with_model_);
  if (testbed.failure()) return;

  std::set<std::string> streams;
  for (const World* world : {with_rtl_.get(), with_model_.get()}) {
    for (const auto& [name, stream] : world->record.streams()) {
      if (cycle_exact || stream.always_compared) streams.insert(name);
    }
  }
  std::pair<Time, std::string> first{kNever, ""};
  for (const std::string& stream : streams) first = std::min(first, compare(stream, cycle_exact));
  if (first.first != kNever) return testbed.fail(rtl_, first.second, first.first);
  if (episode_.cut) return;
  expect_idle();
  with_rtl_->stop();
  with_model_->stop();
}

void Twins::expect_idle() const {
  if (!rtl_.library().says_idle || rtl_.was_idle()) return;
  // Its clock runs on only while something else is to happen.
  Scheduler::instance().at(Scheduler::kernel_time() + clock_.cycles(Patience::kCycles), [] {});
  if (run_to_rest() && rtl_.was_idle()) return;
  rtl_.testbed().fail(
      rtl_,
      "idle_o stays low though all work has ended; mend it, or take 'idle' out of the manifest");
}

Twins::Entries Twins::entries_of(const World& world, const std::string& stream) const {
  const auto found = world.record.streams().find(stream);
  Entries entries = found == world.record.streams().end() ? Entries{} : found->second.entries;
  while (!entries.empty() && entries.back().time >= cut_) entries.pop_back();
  return entries;
}

// Gives the time and the text of the first difference.
std::pair<Time, std::string> Twins::compare(const std::string& stream, bool cycle_exact) const {
  const Entries found = entries_of(*with_rtl_, stream);
  const Entries expected = entries_of(*with_model_, stream);
  const auto [ours, theirs] =
      std::mismatch(found.begin(), found.end(), expected.begin(), expected.end(),
                    [&](const Record::Entry& one, const Record::Entry& other) {
                      return one.what == other.what && (!cycle_exact || one.time == other.time);
                    });
  const Time our_time = ours == found.end() ? kNever : ours->time;
  const Time their_time = theirs == expected.end() ? kNever : theirs->time;
  // When a reset strikes, one side may have got further than the other.
  const bool only_behind = episode_.cut && !cycle_exact && std::max(our_time, their_time) == kNever;
  if (only_behind || std::min(our_time, their_time) == kNever) return {kNever, ""};
  const auto index = static_cast<std::size_t>(ours - found.begin());
  return {std::min(our_time, their_time),
          fmt::format("it differs from the model in {}, at entry {} of episode {}\n"
                      "  the RTL:   {}\n  the model: {}",
                      stream, index, number_, describe(found, index), describe(expected, index))};
}

std::string Twins::describe(const Entries& entries, std::size_t index) const {
  if (index >= entries.size()) return "nothing more";
  return fmt::format("{}, in cycle {}", entries[index].what,
                     divide_up(entries[index].time - start_, clock_.period));
}

}  // namespace

Verdict verify(const Bench& bench, Instance& rtl, Stimulus stimulus, std::uint64_t seed,
               bool cycle_exact) {
  // Like a cluster's models, these are never destroyed.
  static auto& verdict = *new Verdict;
  static auto& episodes = *new Stimulus(std::move(stimulus));
  static auto& all_twins = *new std::vector<std::unique_ptr<Twins>>;
  for (const std::string& bin : bench.bins()) verdict.bins[bin] = 0;
  rtl.keep_bins(verdict.bins);
  rtl.check_idle_edges();
  const std::vector<Action> actions = bench.actions();
  Random seeds(seed, "episodes");
  for (Episode& episode : episodes) {
    for (Step& step : episode.steps) fill_in_fallbacks(actions, step);
    all_twins.push_back(
        std::make_unique<Twins>(bench, rtl, episode, all_twins.size(), seeds.next()));
  }
  for (const auto& twins : all_twins) {
    twins->run(cycle_exact);
    verdict.packets += twins->packets();
    if (rtl.testbed().failure()) break;
  }
  return verdict;
}

}  // namespace apevp::cosim
