#pragma once

#include <vector>

#include "models/cpu/code_cache.h"

namespace apevp::rv32 {

/// Finds out whether a hart is in a loop that leaves its registers and memory as it found them.
/// Such a loop goes on until something outside changes what it reads, so it need not be executed.
///
/// While it is `watching`, the hart must show it each access and instruction, and `cancel` it on
/// any that depends on more than registers and memory.
class LoopProbe {
 public:
  bool watching() const { return patience_ != 0; }
  /// In instructions; 0 unless such a loop was found.
  std::uint32_t period() const { return period_; }

  void start(const Registers& registers);
  /// Starts unless it has tried lately. Its rests grow while it finds nothing.
  void start_if_due(const Registers& registers, std::uint64_t retired);
  void cancel() { patience_ = period_ = 0; }
  /// Whether what it has seen depends on these bytes.
  bool involves(std::uint32_t address, std::uint32_t length) const;

  /// Before a fetch, load or store.
  void accessed(std::uint32_t address, std::uint32_t length);
  void will_write(const DirectMemory& memory, std::uint32_t address, std::uint32_t length);
  void retired(const Registers& registers, const DirectMemory& memory);

 private:
  static constexpr std::uint64_t kShortestRest = 1 << 12;

  struct Overwritten {
    std::uint32_t address;
    std::uint8_t byte;
  };

  void begin_round(const Registers& registers);
  bool memory_is_restored(const DirectMemory& memory);

  Registers first_;
  std::vector<Window> accessed_;
  /// In the order of the writes.
  std::vector<Overwritten> overwritten_;
  std::uint32_t seen_ = 0;
  /// The longest period that this round can find.
  std::uint32_t patience_ = 0;
  std::uint32_t period_ = 0;
  bool started_when_due_ = false;
  std::uint64_t rest_ = kShortestRest;
  std::uint64_t next_try_ = 0;
};

}  // namespace apevp::rv32
