#pragma once

#include <tlm_utils/simple_target_socket.h>

#include "models/cpu/clint.h"
#include "models/cpu/plic.h"
#include "models/cpu/uart.h"
#include "platforms/cluster/job.h"
#include "platforms/config/platform.h"
#include "platforms/rv32/image.h"
#include "platforms/rv32/services.h"
#include "ports/rv32/board.h"

namespace apevp::rv32 {

/// A host that is an RV32 core with RAM and the devices of QEMU's `virt`, running an ELF file.
class Rv32Host final : public Host {
 public:
  static Image::Home home(const Platform& platform);

  /// Throws InputError if the program leaves no room for its boot record.
  Rv32Host(const sc_core::sc_module_name& name, const Platform& platform, const ape_board& board,
           const Image& image, const FirmwareImage& firmware, const Job& job, Time time_limit);

  Core& core() { return core_; }

  void attach(HostBus& bus) override;
  HostReport report() const override;
  bool has_ended() const override { return report_.exit_code || report_.struck; }
  void hang() override;
  void interrupt(std::uint32_t vector) override;
  bool ends_run() const override { return trapped_; }
  Time failed_at() const override {
    return report_.exit_code.value_or(0) != 0 ? report_.ended : kNever;
  }
  bool is_spinning() const override {
    return core_.state() == Core::State::kSpinning && report().spinning;
  }
  bool is_busy() const override { return core_.state() == Core::State::kRunning; }
  void finish(Time end, Counters& counters) override;
  void survey(Survey& survey) override;

 private:
  void load(const ape_board& board, const FirmwareImage& firmware, const Job& job);

  // The core's view of the board
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);
  bool is_on_bus(std::uint64_t address) const;
  bool access_device(const BusAccess& access);
  bool access_finisher(const BusAccess& access);

  bool admit(const BusAccess& access);
  bool take_message(const BusAccess& access);
  ape_boot boot() const;
  /// Counts a timer interrupt or a look at a device. True if only news can end this.
  bool waits_in_vain();
  /// Something has reached the node, or left it.
  void note_news();

  void exit(int code);
  void crash();
  void end(int code, std::string state);
  std::string activity() const;

  Scheduler& scheduler_ = Scheduler::instance();
  const Image& image_;
  bool has_ecam_;
  Time patience_;
  HostReport report_;
  Transcript console_;

  Core core_;
  Ram ram_;
  Clint clint_{core_};
  Plic plic_;
  Uart uart_;
  Services services_{name(), ram_, report_, windows()};
  tlm_utils::simple_target_socket<Rv32Host> from_core_{"from_core"};
  tlm_utils::simple_initiator_socket<Rv32Host> to_bus_{"to_bus"};
  DeviceSocket memory_;
  DeviceSocket messages_;

  std::uint32_t boot_address_ = 0;
  BusyTime busy_;
  /// The instructions that `busy_` has been given.
  std::uint64_t metered_ = 0;
  bool trapped_ = false;
  std::uint64_t looks_since_news_ = 0;
  Time last_news_ = 0;
  bool given_up_ = false;
  sc_core::sc_event news_;
};

}  // namespace apevp::rv32
