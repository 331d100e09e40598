#include "rtl/cosim/instance.h"

#include <algorithm>
#include <iostream>
#include <sstream>
#include <utility>

#include "models/base/random.h"
#include "models/base/scheduler.h"
#include "rtl/cosim/endless_loop.h"

namespace apevp::cosim {

Instance::Instance(Testbed& testbed, const Library& library, std::string name, std::uint32_t node,
                   std::uint64_t seed)
    : testbed_(testbed),
      library_(library),
      name_(std::move(name)),
      node_(node),
      // Verilator takes a seed of 0 from the wall clock.
      model_(library.make_model(name_.c_str(),
                                1 + static_cast<int>(Random(seed, name_).below(1U << 30)))),
      ports_(model_->ports()),
      claimed_(ports_.size()),
      clock_(input("clk_i", 1)),
      reset_(input("rst_ni", 1)),
      idle_(library.says_idle ? output("idle_o", 1) : Pin()) {}

Pin Instance::claim(const std::string& name, unsigned width, bool input) {
  const auto port = std::find_if(ports_.begin(), ports_.end(),
                                 [&](const plugin::Port& each) { return each.name == name; });
  const auto describe = [](unsigned bits, bool in) {
    return fmt::format("an {} of {} bit{}", in ? "input" : "output", bits, bits == 1 ? "" : "s");
  };
  if (port == ports_.end()) {
    throw Refusal(
        fmt::format("{} lacks the pin {}, {}", library_.top, name, describe(width, input)));
  }
  if (port->width != width || port->input != input) {
    throw Refusal(fmt::format("{}: the pin {} is {}, but must be {}", library_.top, name,
                              describe(port->width, port->input), describe(width, input)));
  }
  claimed_[static_cast<std::size_t>(port - ports_.begin())] = true;
  return {port->data, width};
}

void Instance::check_all_driven() const {
  for (std::size_t index = 0; index < ports_.size(); ++index) {
    if (claimed_[index] || !ports_[index].input) continue;
    throw Refusal(fmt::format("{} has the input {}, which nothing drives; tie it off in a wrapper",
                              library_.top, ports_[index].name));
  }
}

void Instance::reset(const std::function<void()>& drive_settings, Time period) {
  for (const plugin::Port& port : ports_) {
    if (port.input) std::memset(port.data, 0, Pin(port.data, port.width).bytes());
  }
  drive_settings();
  for (int edge = 0; edge < 2; ++edge) {
    settle();
    clock(period);
  }
  reset_.set(1);
  settle();
}

void Instance::settle() {
  eval();
  clock_fell_ = true;
}

void Instance::clock(Time period) {
  if (!clock_fell_) settle();
  last_edge_ = Scheduler::instance().now();
  period_ = period;
  for (const Probe& probe : probes_) probe(last_edge_, period);
  was_idle_ = library_.says_idle && idle_.test();
  ++cycles_;
  clock_fell_ = false;
  const bool checked = checks_idle_ && was_idle_ && reset_.test();
  const std::string before = checked ? output_bytes() : "";
  clock_.set(1);
  eval();
  clock_.set(0);
  if (checked && output_bytes() != before)
    mismatch("idle_o was high, but the edge changed an output");
}

std::string Instance::output_bytes() const {
  std::string bytes;
  for (const plugin::Port& port : ports_) {
    const Pin pin(port.data, port.width);
    if (!port.input) bytes.append(pin.data(), pin.data() + pin.bytes());
  }
  return bytes;
}

void Instance::probe_last_cycle() {
  const Time edge = std::max(last_edge_ + period_, Scheduler::instance().now());
  for (const Probe& probe : probes_) probe(edge, period_);
}

template <class Action>
void Instance::run_rtl(const Action& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    const std::string said = std::exchange(*library_.printed, {});
    throw Mismatch(library_.restore_paths(
        error.what() +
        (said.empty() ? "" : ", after printing:\n  " + said.substr(0, said.size() - 1))));
  }
  if (!library_.printed->empty()) show_printed();
}

void Instance::eval() {
  run_rtl([this] { eval_or_give_up(*model_, Scheduler::instance().now()); });
}

void Instance::finish() {
  run_rtl([this] { model_->finish(); });
}

void Instance::show_printed() {
  std::istringstream lines(library_.restore_paths(std::exchange(*library_.printed, {})));
  for (std::string line; std::getline(lines, line);) {
    std::cerr << fmt::format("{}: {}: {}\n", format_time(Scheduler::instance().now()), name_, line);
  }
}

}  // namespace apevp::cosim
