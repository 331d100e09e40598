#pragma once

#include <map>

#include "models/ni/translator.h"

namespace apevp {

/// Moves translated bytes between the NIC and memory: by DMA, or, for a GPU that is read by the
/// peer-to-peer protocol, by requests that it answers with writes.
class MemoryPort final : public BurstPort {
 public:
  explicit MemoryPort(NiContext& context) : context_(context) {}

  void read(const Translation& source, std::uint8_t* data, DmaDone done);
  void write(const Translation& target, const std::uint8_t* data, DmaDone done);
  void read(BusSegment source, bool peer, std::uint8_t* data, DmaDone done) override;
  void write(BusSegment target, const std::uint8_t* data, DmaDone done) override;

  void set_peer_mailbox(std::uint64_t address) { mailbox_ = address; }
  void set_peer_reply(std::uint64_t address) { reply_window_ = address; }
  /// A write at this offset of the `peer_reply` window. False if no read asked for it.
  bool take_peer_reply(std::uint64_t offset, const std::uint8_t* data, std::uint32_t length);
  /// Fails the peer-to-peer reads that still wait for an answer.
  void reset();

 private:
  struct PeerRead {
    BusSegment source;
    std::uint8_t* data;
    std::uint32_t missing;
    DmaDone done;
  };

  void send_peer_requests();
  void finish_peer_read(std::uint64_t slot, bool ok);
  void restart_timeout();
  void time_out();

  NiContext& context_;
  std::uint64_t mailbox_ = 0;
  std::uint64_t reply_window_ = 0;
  Fifo<PeerRead> waiting_;
  std::map<std::uint64_t, PeerRead> open_;  // by slot of the reply window
  std::uint64_t next_slot_ = 0;
  std::uint32_t open_bytes_ = 0;
  /// A request may be a posted write, so silence is the only sign that it has failed.
  Timer timeout_{Callback::to<&MemoryPort::time_out>(this)};
};

}  // namespace apevp
