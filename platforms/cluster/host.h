#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/board.h"
#include "models/bus/host_bus.h"
#include "platforms/usage/windows.h"

namespace apevp {

/// What a node's software has done so far.
struct HostReport {
  /// Empty while the program has not ended. After a crash it is 128 plus the signal's number.
  std::optional<int> exit_code;
  Time ended = 0;
  /// How it crashed, or what it is doing.
  std::string state;
  /// It never gave control back, and was stopped.
  bool hung = false;
  /// A fault has stopped its CPU before the program ended.
  bool struck = false;
  /// It is in a loop of its own that changes nothing, and that the simulation has stopped running.
  bool spinning = false;
  /// The vectors for which it sleeps, if it sleeps until an interrupt.
  std::vector<std::uint32_t> awaited_interrupts;
  std::string console;
  std::vector<std::pair<std::string, double>> metrics;
  /// Empty until the run has ended.
  MeasuredWindows measured;

  /// Replaces an earlier value. A node has only so many, and warns of the rest.
  void set_metric(const std::string& name, double value, const Logger& log);
};

/// What a host's driver loads into the NIC's core. It is empty if the firmware is native.
struct FirmwareImage {
  std::vector<std::uint32_t> words;
  std::uint32_t entry = 0;
};

/// A CPU with its memory and its software, whatever implements it.
class Host : public sc_core::sc_module {
 public:
  /// Binds the bus's `cpu`, `memory` and `interrupts` sockets.
  virtual void attach(HostBus& bus) = 0;
  virtual HostReport report() const = 0;
  virtual bool has_ended() const = 0;
  /// Whether it has failed in a way that ends the whole run.
  virtual bool ends_run() const { return false; }
  /// When it exited with a code other than 0, if it is of a kind that can be busy.
  virtual Time failed_at() const { return kNever; }
  /// Whether it is executing instructions, which might go on for ever.
  virtual bool is_busy() const { return false; }
  /// As its report would say.
  virtual bool is_spinning() const { return false; }
  /// Stops the CPU for good, which counts as an end. Memory still serves DMA.
  virtual void hang() = 0;
  /// Runs the handler of that vector, as a timer of the host's own might.
  virtual void interrupt(std::uint32_t vector) = 0;
  /// Called once, as the run ends at this time.
  virtual void finish(Time /*end*/, Counters& /*counters*/) {}
  virtual void survey(Survey& survey) = 0;
  Windows& windows() { return windows_; }

 protected:
  using sc_module::sc_module;

 private:
  Windows windows_{Logger(Component::kDriver, name())};
};

using HostFactory = std::function<std::unique_ptr<Host>(const char* name, const ape_board& board)>;

}  // namespace apevp
