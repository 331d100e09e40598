#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/board.h"
#include "models/bus/host_bus.h"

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
  std::string console;
  std::vector<std::pair<std::string, double>> metrics;
};

/// A CPU with its memory and its software, whatever implements it.
class Host : public sc_core::sc_module {
 public:
  /// Binds the bus's `cpu`, `memory` and `interrupts` sockets.
  virtual void attach(HostBus& bus) = 0;
  virtual HostReport report() const = 0;

 protected:
  using sc_module::sc_module;
};

using HostFactory = std::function<std::unique_ptr<Host>(const char* name, const ape_board& board)>;

}  // namespace apevp
