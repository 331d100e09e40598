#pragma once

#include <array>
#include <functional>
#include <optional>

#include "models/cpu/trap.h"

namespace apevp::rv32 {

/// What a hart has done so far.
struct Progress {
  std::uint64_t cycles = 0;
  std::uint64_t retired = 0;
};

/// The control and status registers of a hart that has only machine mode.
class CsrFile {
 public:
  /// Gives the `time` CSR at a cycle. Without it, there is no such CSR.
  std::function<std::uint64_t(std::uint64_t cycle)> timer;

  /// Empty if there is no such CSR. It has no side effects.
  std::optional<std::uint32_t> read(std::uint32_t number, Progress now) const;
  /// False if there is no such CSR, or it is read-only. A write to a counter takes the place of
  /// its increment from `before` to `now`.
  bool write(std::uint32_t number, std::uint32_t value, Progress before, Progress now);
  static bool is_counter(std::uint32_t number) { return number >= 0xB00 && number < 0xD00; }

  void set_pending(Cause interrupt, bool pending);
  bool pending(Cause interrupt) const { return (mip_ >> code_of(interrupt) & 1) != 0; }
  /// Whether `wfi` ends.
  bool wakes() const { return (mip_ & mie_) != 0; }
  bool interrupted() const { return enabled_ && wakes(); }
  /// The most urgent one. Only while `wakes`.
  Cause interrupt() const;

  std::uint32_t handler_of(Cause cause) const;
  void enter(const Trap& trap);
  /// For `mret`: returns where to go.
  std::uint32_t leave();

 private:
  /// It follows a count of the hart, unless it is inhibited.
  struct Counter {
    std::uint64_t get(std::uint64_t count) const { return inhibited ? base : base + count; }
    void set(std::uint64_t value, std::uint64_t count) { base = inhibited ? value : value - count; }
    void set_half(bool high, std::uint32_t value, std::uint64_t before, std::uint64_t count);
    void inhibit(bool stop, std::uint64_t count);

    std::uint64_t base = 0;
    bool inhibited = false;
  };

  std::optional<std::uint32_t> read_counter(std::uint32_t number, Progress now) const;

  bool enabled_ = false;
  bool was_enabled_ = false;
  std::uint32_t mie_ = 0;
  std::uint32_t mip_ = 0;
  std::uint32_t mtvec_ = 0;
  std::uint32_t mscratch_ = 0;
  std::uint32_t mepc_ = 0;
  std::uint32_t mcause_ = 0;
  std::uint32_t mtval_ = 0;
  Counter cycles_;
  Counter retired_;
  std::array<std::uint32_t, 4> pmpcfg_{};
  std::array<std::uint32_t, 16> pmpaddr_{};
};

}  // namespace apevp::rv32
