#include "rtl/cosim/testbed.h"

#include <systemc>

#include "models/base/scheduler.h"

namespace apevp::cosim {

Instance& Testbed::instantiate(const Design& design, const std::string& name, std::uint32_t node) {
  const sc_core::sc_object* parent = sc_core::sc_get_curr_simcontext()->active_object();
  const std::string path = parent != nullptr ? parent->name() + ('.' + name) : name;
  instances_.push_back(std::make_unique<Instance>(*this, loader_(design), path, node, seed_));
  if (on_instance) on_instance(*instances_.back());
  return *instances_.back();
}

void Testbed::fail(Instance& instance, const std::string& text, std::optional<Time> time) {
  if (failure_) return;
  failure_ = {instance.name(), instance.node(), time.value_or(Scheduler::instance().now()), text};
  for (const auto& each : instances_) each->probe_last_cycle();
  if (on_failure && sc_core::sc_get_status() == sc_core::SC_RUNNING) on_failure();
}

void Testbed::finish() {
  for (const auto& instance : instances_) {
    try {
      if (!failure_) instance->finish();
    } catch (const Mismatch& error) {
      fail(*instance, error.what());
    }
  }
}

std::string Testbed::diagnosis() const {
  return fmt::format("the RTL of {} failed at {}: {}", failure_->instance,
                     format_time(failure_->time), failure_->text);
}

std::uint64_t Testbed::cycles() const {
  std::uint64_t total = 0;
  for (const auto& instance : instances_) total += instance->cycles();
  return total;
}

}  // namespace apevp::cosim
