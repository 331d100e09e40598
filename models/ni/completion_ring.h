#pragma once

#include "models/base/fifo.h"
#include "models/ni/msix.h"
#include "models/ni/ring.h"

namespace apevp {

/// Writes a process's completions to its ring, holds in NIC memory those that do not fit, and
/// raises its interrupt.
class CompletionRing {
 public:
  /// `written` runs for each completion that has reached the bus.
  CompletionRing(NiContext& context, RingOwner& owner, Msix& msix, std::uint32_t vector,
                 std::function<void(const regs::Completion&)> written);

  void reset(RingPlace place);
  void set_coalescing(std::uint32_t count, Time time);
  void post(const regs::Completion& completion);
  /// Where the trace finds the cause of the next completion that is posted.
  TraceKey next_key() const;
  /// Software has taken `count` entries so far. With `arm` it wants an interrupt for the next.
  void doorbell(std::uint32_t count, bool arm);

  bool backlog_full() const { return backlog_.size() >= context_.params.completion_backlog; }
  bool has_backlog() const { return !backlog_.empty(); }
  RingPlace place() const { return place_; }
  std::uint32_t written() const { return written_; }
  std::uint32_t taken() const { return taken_; }
  bool armed() const { return armed_; }
  bool busy() const { return writes_open_ != 0; }

 private:
  void write_backlog();
  void consider_interrupt();
  void interrupt();

  NiContext& context_;
  RingOwner& owner_;
  Msix& msix_;
  std::uint32_t vector_;
  std::function<void(const regs::Completion&)> on_written_;
  RingPlace place_;
  std::uint32_t resets_ = 0;
  std::uint32_t issued_ = 0;
  std::uint32_t written_ = 0;
  std::uint32_t taken_ = 0;
  std::uint32_t writes_open_ = 0;
  Fifo<regs::Completion> backlog_;
  /// When each of the entries that software has not taken was written.
  Fifo<Time> waiting_since_;
  bool armed_ = false;
  std::uint32_t coalesce_count_ = 1;
  Time coalesce_time_ = 0;
  Timer coalescing_{Callback::to<&CompletionRing::interrupt>(this)};
};

}  // namespace apevp
