#pragma once

#include <vector>

#include "models/base/fifo.h"
#include "models/ni/ni_context.h"
#include "models/ni/ring.h"

namespace apevp {

/// Fetches the entries that software has announced with a doorbell, a window of them ahead.
template <class Entry>
class DescriptorRing {
 public:
  struct Fetched {
    Entry entry;
    /// When the last doorbell before its fetch came.
    Time doorbell;
  };

  /// `arrived` runs when `ready` or `expecting` has changed.
  DescriptorRing(NiContext& context, RingOwner& owner, const char* name, std::uint32_t window,
                 Callback arrived)
      : context_(context), owner_(owner), name_(name), window_(window), arrived_(arrived) {}

  /// Forgets every entry, those on their way included.
  void reset(RingPlace place) {
    place_ = place;
    announced_ = requested_ = held_ = 0;
    batches_.clear();
  }

  void doorbell(std::uint32_t count) {
    if (count - requested_ > place_.entries || count - requested_ < announced_ - requested_) {
      return owner_.ring_faulted(
          fmt::format("doorbell.{} went from {} to {}, which overruns a ring of {}", name_,
                      announced_, count, place_.entries));
    }
    announced_ = count;
    doorbell_time_ = context_.now();
    fetch();
  }

  bool ready() const { return !batches_.empty() && batches_.front()->arrived; }
  /// An entry has been announced and not yet taken.
  bool expecting() const { return !batches_.empty() || announced_ != requested_; }
  bool busy() const { return reads_open_ != 0; }
  const Entry& front() const { return batches_.front()->entries[batches_.front()->taken]; }

  /// The entry keeps its place in the window until `release`.
  Fetched take() {
    Batch& batch = *batches_.front();
    const Fetched fetched{batch.entries[batch.taken++], batch.doorbell};
    if (batch.taken == batch.entries.size()) batches_.pop();
    return fetched;
  }

  void release() {
    --held_;
    fetch();
  }

 private:
  struct Batch {
    std::vector<Entry> entries;
    Time doorbell;
    std::size_t taken = 0;
    bool arrived = false;
  };

  void fetch() {
    while (announced_ != requested_ && held_ < window_) {
      const std::uint32_t slot = requested_ % place_.entries;
      const std::uint32_t count =
          std::min({announced_ - requested_, window_ - held_, place_.entries - slot});
      const auto batch = std::make_shared<Batch>(Batch{std::vector<Entry>(count), doorbell_time_});
      batches_.push(batch);
      requested_ += count;
      held_ += count;
      ++reads_open_;
      context_.dma.read(place_.address + std::uint64_t{slot} * Entry::kBytes,
                        batch->entries.front().bytes(), count * Entry::kBytes, true,
                        [this, batch](bool ok) { finish_read(batch, ok); });
    }
  }

  void finish_read(const std::shared_ptr<Batch>& batch, bool ok) {
    --reads_open_;
    if (std::find(batches_.begin(), batches_.end(), batch) == batches_.end()) return;
    if (!ok) return owner_.ring_faulted(fmt::format("DMA from the ring of {} failed", name_));
    batch->arrived = true;
    arrived_();
  }

  NiContext& context_;
  RingOwner& owner_;
  const char* name_;
  std::uint32_t window_;
  Callback arrived_;
  RingPlace place_;
  std::uint32_t announced_ = 0;
  std::uint32_t requested_ = 0;
  std::uint32_t held_ = 0;
  std::uint32_t reads_open_ = 0;
  Time doorbell_time_ = 0;
  Fifo<std::shared_ptr<Batch>> batches_;
};

}  // namespace apevp
