#include "models/ni/ring_dma.h"

#include <utility>

namespace apevp {

void RingDma::open(bool holds_failures) {
  holds_failures_ = holds_failures;
  lost_write_ = false;
}

void RingDma::close() {
  ++closes_;
  gaps_ = 0;
  for (Transfer& transfer : std::exchange(failed_, {})) finish(std::move(transfer), false, false);
  while (!behind_gap_.empty()) behind_gap_.pop()(true);
}

void RingDma::retry() {
  for (Transfer& transfer : std::exchange(failed_, {})) issue(std::move(transfer));
}

void RingDma::read(std::uint64_t address, std::uint8_t* data, std::uint32_t length, bool urgent,
                   DmaDone done) {
  issue({address, data, nullptr, length, urgent, std::move(done)});
}

void RingDma::write(std::uint64_t address, const std::uint8_t* data, std::uint32_t length,
                    DmaDone done) {
  issue({address, nullptr, data, length, false, std::move(done)});
}

void RingDma::issue(Transfer transfer) {
  const Transfer what{transfer.address, transfer.to,     transfer.from,
                      transfer.length,  transfer.urgent, nullptr};
  DmaDone done = [this, closes = closes_, transfer = std::move(transfer)](bool ok) mutable {
    finish(std::move(transfer), ok, closes == closes_);
  };
  if (what.from != nullptr)
    return dma_.write(what.address, what.from, what.length, std::move(done));
  dma_.read(what.address, what.to, what.length, what.urgent, std::move(done));
}

void RingDma::finish(Transfer transfer, bool ok, bool still_open) {
  const bool write = transfer.from != nullptr;
  if (!still_open || !holds_failures_) {
    lost_write_ = lost_write_ || (write && !ok);
    return transfer.done(ok);
  }
  if (!ok) {
    if (!std::exchange(transfer.has_failed, true) && write) ++gaps_;
    failed_.push_back(std::move(transfer));
    return on_stall_();
  }
  if (!write) return transfer.done(true);
  if (transfer.has_failed) --gaps_;
  behind_gap_.push(std::move(transfer.done));
  while (gaps_ == 0 && !behind_gap_.empty()) behind_gap_.pop()(true);
}

}  // namespace apevp
