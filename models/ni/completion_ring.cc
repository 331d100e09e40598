#include "models/ni/completion_ring.h"

namespace apevp {

using regs::Completion;

CompletionRing::CompletionRing(NiContext& context, RingOwner& owner, Msix& msix,
                               std::uint32_t vector, std::function<void(const Completion&)> written)
    : context_(context),
      owner_(owner),
      msix_(msix),
      vector_(vector),
      on_written_(std::move(written)) {}

void CompletionRing::reset(RingPlace place) {
  place_ = place;
  ++resets_;
  issued_ = written_ = taken_ = 0;
  context_.memory.remove(backlog_.size() * Completion::kBytes);
  backlog_.clear();
  waiting_since_.clear();
  armed_ = false;
  coalescing_.stop();
}

void CompletionRing::set_coalescing(std::uint32_t count, Time time) {
  coalesce_count_ = count;
  coalesce_time_ = time;
  consider_interrupt();
}

void CompletionRing::post(const Completion& completion) {
  backlog_.push(completion);
  context_.memory.add(Completion::kBytes);
  write_backlog();
}

TraceKey CompletionRing::next_key() const {
  return context_.trace.completion_key(vector_,
                                       issued_ + static_cast<std::uint32_t>(backlog_.size()));
}

void CompletionRing::doorbell(std::uint32_t count, bool arm) {
  if (count - taken_ > issued_ - taken_) {
    return owner_.ring_faulted(
        fmt::format("doorbell.{} went from {} to {}, but {} completions have been written",
                    arm ? "arm" : "completions", taken_, count, issued_));
  }
  taken_ = count;
  armed_ = armed_ || arm;
  write_backlog();
  consider_interrupt();
}

void CompletionRing::write_backlog() {
  while (!backlog_.empty() && issued_ - taken_ < place_.entries) {
    const auto entry = std::make_shared<Completion>(backlog_.pop());
    context_.memory.remove(Completion::kBytes);
    entry->set(regs::completion::kPhase, issued_ / place_.entries % 2 == 0);
    const std::uint32_t number = issued_++;
    const std::uint64_t slot = number % place_.entries;
    ++writes_open_;
    owner_.ring_dma().write(
        place_.address + slot * Completion::kBytes, entry->bytes(), Completion::kBytes,
        [this, entry, number, begin = context_.now(), resets = resets_](bool ok) {
          --writes_open_;
          if (resets != resets_) return;
          if (context_.trace) {
            context_.trace.completion_written(vector_, number, *entry, begin, ok);
          }
          if (!ok) return owner_.ring_faulted("DMA to the completion ring failed");
          ++written_;
          waiting_since_.push(context_.now());
          consider_interrupt();
          on_written_(*entry);
        });
  }
}

void CompletionRing::consider_interrupt() {
  // Software can take an entry before the response to its write has come back.
  const std::size_t waiting = std::max(static_cast<std::int32_t>(written_ - taken_), 0);
  while (waiting_since_.size() > waiting) waiting_since_.pop();
  if (!armed_ || waiting == 0) return coalescing_.stop();
  const Time due = context_.clock.edge(waiting_since_.front() + coalesce_time_);
  if (waiting >= coalesce_count_ || due <= context_.now()) return interrupt();
  coalescing_.start(due);
}

void CompletionRing::interrupt() {
  armed_ = false;
  coalescing_.stop();
  if (context_.trace) {
    context_.trace.interrupt(vector_, written_ - static_cast<std::uint32_t>(waiting_since_.size()),
                             written_);
  }
  msix_.raise(vector_);
}

}  // namespace apevp
