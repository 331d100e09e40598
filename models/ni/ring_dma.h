#pragma once

#include <vector>

#include "models/base/fifo.h"
#include "models/base/scheduler.h"
#include "models/bus/dma.h"

namespace apevp {

/// The DMA of one process's rings. It can hold a transfer that has failed until the driver asks for
/// another try, so that the ring sees only a slow success and no entry is lost.
class RingDma final : public Dma {
 public:
  /// `stalled` runs for each transfer that is held.
  RingDma(Dma& dma, Callback stalled) : dma_(dma), on_stall_(stalled) {}

  void open(bool holds_failures);
  /// Fails what is held. The rings must have forgotten their transfers.
  void close();
  void retry();
  bool stalled() const { return !failed_.empty(); }
  /// A write has failed for good since `open`.
  bool lost_write() const { return lost_write_; }

  void read(std::uint64_t address, std::uint8_t* data, std::uint32_t length, bool urgent,
            DmaDone done) override;
  void write(std::uint64_t address, const std::uint8_t* data, std::uint32_t length,
             DmaDone done) override;

 private:
  struct Transfer {
    std::uint64_t address;
    /// One of the two is null.
    std::uint8_t* to;
    const std::uint8_t* from;
    std::uint32_t length;
    bool urgent;
    DmaDone done;
    bool has_failed = false;
  };

  void issue(Transfer transfer);
  void finish(Transfer transfer, bool ok, bool still_open);

  Dma& dma_;
  Callback on_stall_;
  bool holds_failures_ = false;
  bool lost_write_ = false;
  std::uint32_t closes_ = 0;
  std::vector<Transfer> failed_;
  /// Writes that have failed and not yet landed. Software cannot get past the gap that one leaves,
  /// so those that land meanwhile are not reported, and raise no interrupt, until it is filled.
  std::uint32_t gaps_ = 0;
  Fifo<DmaDone> behind_gap_;
};

}  // namespace apevp
