#pragma once

#include "models/base/inline_storage.h"
#include "models/link/framing.h"

namespace apevp {

/// How one end of a link learns what the other can take, and tells what it has freed.
class FlowControl {
 public:
  virtual ~FlowControl() = default;

  // The sending half.
  virtual void set_peer_buffer(std::uint32_t words) = 0;
  virtual std::uint32_t room(std::uint32_t channel) const = 0;
  virtual void sent(std::uint32_t channel, std::uint32_t words) = 0;
  virtual void read(const Control& control) = 0;

  // The receiving half.
  virtual void freed(std::uint32_t channel, std::uint32_t words) = 0;
  virtual bool has_news() const = 0;
  /// Control words may have been lost, so everything is news again.
  virtual void repeat_news() = 0;
  virtual void write(Control& control) = 0;
};

/// Cumulative counts of words, so that any later control word makes up for a lost one.
class CreditFlowControl final : public FlowControl {
 public:
  explicit CreditFlowControl(std::uint32_t channels);

  void set_peer_buffer(std::uint32_t words) override { peer_buffer_ = words; }
  std::uint32_t room(std::uint32_t channel) const override;
  void sent(std::uint32_t channel, std::uint32_t words) override { counts_[channel].sent += words; }
  void read(const Control& control) override;

  void freed(std::uint32_t channel, std::uint32_t words) override;
  bool has_news() const override { return stale_pairs_ != 0; }
  void repeat_news() override { stale_pairs_ = (1U << pairs_) - 1; }
  void write(Control& control) override;

 private:
  struct Counts {
    std::uint32_t sent = 0;
    std::uint32_t freed_there = 0;
    std::uint32_t freed_here = 0;
  };

  Counts* counts_;
  std::uint32_t peer_buffer_ = 0;
  std::uint16_t stale_pairs_ = 0;
  std::uint8_t last_pair_ = 0;
  std::uint8_t pairs_;
  InlineStorage<Counts, 2> storage_;
};

}  // namespace apevp
