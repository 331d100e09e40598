#pragma once

#include "models/ni/burst_port.h"
#include "models/ni/ni_params.h"
#include "models/packet/packet.h"
#include "models/router/router_params.h"

namespace apevp {

struct DataPathParams {
  /// One word moves each way per cycle.
  Clock clock;
  /// The depth of each queue. A power of two, as is the next.
  std::uint32_t packets;
  /// Payload that has arrived and has not yet been written or dropped.
  std::uint32_t buffer_words;

  static DataPathParams of(const NiParams& ni, const RouterParams& router);
};

/// Moves payloads between memory and packets, as a model or as RTL. Each direction keeps its order.
/// A call takes effect at the first edge after it, and no callback runs inside one.
class DataPath {
 public:
  enum class Verdict : std::uint8_t { kOk, kCorrupt, kBusError };
  /// The packet's source and sequence number are still 0. Unless `ok`, a read has failed.
  using Packetized = std::function<void(OpenBody body, bool ok)>;
  using Placed = std::function<void(Verdict verdict)>;

  /// Any other packet goes round the data path.
  static bool carries(const PacketBody& body) { return body.length != 0 && body.extended(); }

  virtual ~DataPath() = default;

  /// Call once the simulation has started.
  virtual void start() {}
  /// Makes a whole packet of a body that has only its header and extension.
  virtual void packetize(OpenBody body, const BusSegments& source, bool peer, Packetized done) = 0;
  /// Stores and checks a packet, which then waits for `place`.
  virtual void receive(const Packet& packet) = 0;
  /// Writes the oldest packet that waits, or drops it if `target` is empty. A corrupt packet is
  /// never written.
  virtual void place(const BusSegments& target, Placed done) = 0;
};

using DataPathFactory =
    std::function<std::unique_ptr<DataPath>(const DataPathParams& params, BurstPort& memory)>;

std::unique_ptr<DataPath> make_data_path_model(const DataPathParams& params, BurstPort& memory);

}  // namespace apevp
