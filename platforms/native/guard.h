// What keeps the simulator alive whatever a native program does.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace apevp::guard {

/// The program that is running.
class Suspect {
 public:
  /// Both are called from a signal handler and must never return. `frames` are code addresses,
  /// innermost first.
  virtual void crashed(int signal, const std::vector<void*>& frames) = 0;
  virtual void hung(const std::vector<void*>& frames) = 0;

 protected:
  ~Suspect() = default;
};

/// A program that runs for `watchdog_seconds` without yielding has hung; 0 waits for ever.
void install(unsigned watchdog_seconds);
/// From now on Ctrl-C halts the simulation, and a program that does not yield soon after has hung.
void catch_interrupts();
/// Null while the simulator itself runs, and then a crash is the simulator's own.
void set_suspect(Suspect* suspect);

/// Whether every page of a range can be accessed. It never faults.
bool accessible(void* memory, std::size_t size, bool writable);
/// Returns false if it faults, or if ASan objects.
bool try_copy(void* to, const void* from, std::size_t size);

bool asan_is_loaded();
/// ASan must be the first library of a process, so this starts the process again with it.
[[noreturn]] void restart_with_asan(const std::string& library);

}  // namespace apevp::guard
