#pragma once

#include "models/base/fifo.h"
#include "models/ni/burst_port.h"
#include "rtl/cosim/dma/axi_port.h"

namespace apevp::cosim::dma {

/// Holds a manager to the rules of AXI4, and decodes its requests. It knows nothing of packets.
class AxiChecker {
 public:
  struct Read {
    BusSegment bytes;
    bool peer;
  };
  /// A beat joined with its address, whichever came first.
  struct WriteBeat {
    /// Of lane 0.
    std::uint64_t address;
    Word data;
    std::uint32_t strobes;
    bool last;

    /// Calls `visit(address, bytes, length)` for each run of set strobes.
    template <class Visit>
    void for_each_run(const Visit& visit) const {
      for (std::uint32_t left = strobes; left != 0;) {
        const auto lane = static_cast<std::uint32_t>(__builtin_ctz(left));
        const auto length = static_cast<std::uint32_t>(__builtin_ctz(~(left >> lane)));
        visit(address + lane, data.bytes() + lane, length);
        left &= ~0U << (lane + length);
      }
    }
  };

  explicit AxiChecker(const AxiPort& port) : port_(port) {}

  /// Call once per cycle, after the channels have been sampled.
  void check();
  /// The read, if AR was taken in this cycle.
  const Read& read() const { return read_; }
  /// The beats that this cycle has joined.
  const std::vector<WriteBeat>& written() const { return written_; }

  /// Half of a write has come, and the manager owes the other half.
  bool write_unfinished() const { return !addresses_.empty() || !beats_.empty(); }
  /// The subordinate has the next move. It may wait for both halves of a write before taking
  /// either.
  bool reads_wait() const { return port_.ar.stalled() || (reads_open_ != 0 && !port_.r.offered()); }
  bool writes_wait() const {
    return (port_.aw.stalled() && (port_.w.offered() || !beats_.empty())) ||
           (port_.w.stalled() && !addresses_.empty()) || (writes_open_ != 0 && !port_.b.offered());
  }

 private:
  struct Burst {
    /// Of the first byte that has not yet had its beat.
    std::uint64_t address;
    std::uint32_t beats;
  };

  static Burst decode(const AxiPort::Address& channel, const char* name);
  void decode_read();
  void join_beat();

  const AxiPort& port_;
  Read read_{};
  Fifo<Burst> addresses_;
  Fifo<WriteBeat> beats_;
  std::vector<WriteBeat> written_;
  std::uint32_t reads_open_ = 0;
  std::uint32_t writes_open_ = 0;
};

}  // namespace apevp::cosim::dma
