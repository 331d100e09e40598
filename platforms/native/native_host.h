#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <bitset>

#include "models/memory/host_memory.h"
#include "platforms/cluster/host.h"
#include "platforms/config/platform.h"
#include "platforms/native/console.h"
#include "platforms/native/guard.h"
#include "platforms/native/lent_pages.h"
#include "platforms/native/node_heap.h"
#include "platforms/native/program.h"
#include "platforms/native/spin_detector.h"
#include "ports/native/host.h"

namespace apevp {

/// A host that runs its own copy of a program, compiled for this machine, in a SystemC thread.
/// Simulated time passes only inside the calls of `ape_native_host`, which are its public methods.
class NativeHost final : public Host, private guard::Suspect {
 public:
  SC_HAS_PROCESS(NativeHost);
  NativeHost(const sc_core::sc_module_name& name, const Platform& platform, const ape_board& board,
             const NativeProgram& program, const FirmwareImage& firmware,
             std::vector<std::string> arguments, Console::Echo echo, std::size_t heap_guards);

  /// The host whose program is running.
  static NativeHost& current() { return *current_; }
  void attach(HostBus& bus) override;
  HostReport report() const override;
  bool has_ended() const override { return report_.exit_code || report_.struck; }
  void hang() override;
  void interrupt(std::uint32_t vector) override;
  void finish(Time end, Counters& counters) override;
  void survey(Survey& survey) override { survey.resource(Resource::kHost, 0, busy_); }

  const ape_board* board() const { return &board_; }
  std::uint64_t read(std::uint64_t address, std::uint32_t bytes) {
    return read_for(nullptr, address, bytes);
  }
  void write(std::uint64_t address, std::uint32_t bytes, std::uint64_t value) {
    write_for(nullptr, address, bytes, value);
  }
  std::uint64_t read_for(const void* return_address, std::uint64_t address, std::uint32_t bytes);
  void write_for(const void* return_address, std::uint64_t address, std::uint32_t bytes,
                 std::uint64_t value);

  void* allocate(std::size_t size, std::size_t alignment, bool zeroed);
  bool release(void* memory);
  std::size_t block_size(const void* memory) const { return heap_.size_of(memory); }
  bool map_contiguous(void* memory, std::size_t size, std::uint64_t* address);
  void unmap_contiguous(std::uint64_t address, std::size_t size) { memory_.unmap(address, size); }
  bool pin(void* memory, std::size_t size, bool writable, std::uint64_t* pages);
  void unpin(void* memory, std::size_t size, const std::uint64_t* pages);
  void unmapped(const void* memory, std::size_t size) { lent_.unmapped(memory, size); }

  std::uint64_t time_ps();
  void compute_ps(std::uint64_t picoseconds);
  void charge(ape_native_cost cost, std::size_t bytes);
  void poll_missed(const char* what);
  void await_write(const volatile void* memory, std::size_t size, std::uint64_t deadline,
                   const char* what);
  void await_interrupt(std::uint32_t vector, std::uint64_t deadline, const char* what) {
    await_interrupt_patiently(vector, deadline, kNever, what);
  }
  bool await_interrupt_patiently(std::uint32_t vector, std::uint64_t deadline,
                                 std::uint64_t patience, const char* what);
  void watch_vector(std::uint32_t vector) { watched_vector_ = vector; }
  bool take_watched() { return take_interrupt(watched_vector_); }

  const std::uint32_t* firmware(std::uint32_t* size, std::uint32_t* entry) const;
  void metric(const char* name, double value);
  void mark(std::uint32_t mark) { windows().mark(mark, scheduler_.now()); }
  void log(int level, const char* text) const;
  [[noreturn]] void halt(int exit_code);

 private:
  static constexpr std::uint32_t kVectors = regs::kMaxProcesses + 1;

  /// The variables of the C library that programs read and write directly.
  struct LibcState {
    int error_number = 0;
    int option_index = 1;
    char* option_argument = nullptr;
  };

  void run();
  void enter_program();
  void leave_program();
  [[noreturn]] void park();
  void crashed(int signal, const std::vector<void*>& frames) override;
  void hung(const std::vector<void*>& frames) override;
  void stop_asleep(std::string cause);
  static void stop_all();

  void transport(const void* return_address, bool write, std::uint64_t address, std::uint32_t bytes,
                 std::uint64_t& value);
  void await(Time deadline, const char* what);
  void spend(Time duration);
  /// Until the deadline, or until something else calls `wake_by`.
  void sleep(Time deadline, const char* what);
  void wake_by(Time time);
  void wake() { scheduler_.notify(woken_); }
  bool copy_for_dma(const BusAccess& access, std::uint64_t address, void* to, const void* from,
                    std::size_t length);
  void memory_written(const std::uint8_t* bytes, std::size_t length);
  bool interrupt_written(const BusAccess& access);
  bool take_interrupt(std::uint32_t vector);

  static NativeHost* current_;
  static bool all_stopped_;
  static bool hinted_;

  Scheduler& scheduler_ = Scheduler::instance();
  Logger driver_log_{Component::kDriver, name()};
  HostParams params_;
  SpinDetector spin_;
  ape_board board_;
  const NativeProgram& program_;
  const FirmwareImage& firmware_;
  std::vector<std::string> arguments_;
  tlm_utils::simple_initiator_socket<NativeHost> cpu_{"cpu"};
  DeviceSocket interrupts_;
  HostMemory memory_;
  NodeHeap heap_;
  LentPages lent_;
  Console console_;
  LibcState libc_;
  std::uintptr_t program_base_ = 0;
  HostReport report_;

  sc_core::sc_event woken_;
  Timer alarm_{Callback::to<&NativeHost::wake>(this)};
  Time wake_time_ = kNever;
  /// Null unless the program sleeps until a write or an interrupt.
  const char* awaited_ = nullptr;
  Window awaited_memory_{0, 0};
  std::uint32_t awaited_vector_ = kVectors;
  /// A time-out can find nothing unless memory has changed, so only a write starts it.
  Time patience_ = kNever;
  Timer patience_over_{Callback::to<&NativeHost::wake>(this)};
  std::uint32_t watched_vector_ = kVectors;
  std::bitset<kVectors> pending_vectors_;
  unsigned clock_reads_ = 0;
  bool computing_ = false;
  BusyTime busy_;
};

}  // namespace apevp
